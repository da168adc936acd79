# Rules for one store whose gateways and workers are scraped under the job name
# "jobgate". docs/operations.md says what to do about each alert.
#
# Every gateway reports the same figures of the store, hence max and not sum.
groups:
  - name: jobgate
    rules:
      # Jobs that wait for a worker or have one, for autoscaling. A paused queue wants no more workers.
      - record: queue:jobgate_demand:max
        expr: |
          max by (queue) (jobgate_queue_depth * (1 - jobgate_queue_paused))
            + sum by (queue) (max by (queue, status) (jobgate_jobs{status=~"queried|started"}))

      - alert: JobgateNoGateway
        # Only gateways have jobgate_workers, and only while they reach the store.
        expr: absent(jobgate_workers)
        for: 2m
        labels: {severity: critical}
        annotations: {summary: No gateway that reaches the store can be scraped.}

      - alert: JobgateProcessDown
        expr: up{job="jobgate"} == 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} cannot be scraped."}

      - alert: JobgateStoreUnreachable
        expr: jobgate_store_up == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} cannot reach the store."}

      - alert: JobgateCallsFailing
        expr: |
          sum by (service) (rate(jobgate_gateway_request_duration_seconds_count{code=~"5.."}[5m]))
            / sum by (service) (rate(jobgate_gateway_request_duration_seconds_count[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "{{ $value | humanizePercentage }} of the calls to {{ $labels.service }} fail."}

      - alert: JobgateNoWorker
        expr: max by (queue) (jobgate_queue_depth) > 0 and max by (queue) (jobgate_queue_workers) == 0
        for: 10m
        labels: {severity: critical}
        annotations: {summary: "{{ $value }} jobs wait in {{ $labels.queue }}, which no worker serves."}

      - alert: JobgateBacklog
        expr: |
          max by (queue) (jobgate_queue_oldest_wait_seconds) > 600
            and max by (queue) (jobgate_queue_workers) > 0
            unless max by (queue) (jobgate_queue_paused) == 1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The next job in {{ $labels.queue }} has waited {{ $value | humanizeDuration }}."}

      - alert: JobgateQueuePaused
        expr: max by (queue) (jobgate_queue_depth) > 0 and max by (queue) (jobgate_queue_paused) == 1
        for: 1h
        labels: {severity: warning}
        annotations: {summary: "{{ $value }} jobs wait in {{ $labels.queue }}, which is paused."}

      - alert: JobgateHandlerBroken
        # The hold lifts for a moment with each new try.
        expr: max_over_time(jobgate_workerd_hold{reason="handler_broken"}[2m]) == 1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The program for {{ $labels.queue }} does not start on {{ $labels.instance }}."}

      - alert: JobgateShareAway
        expr: jobgate_workerd_hold{reason="not_mounted"} == 1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The files of {{ $labels.queue }} jobs are out of reach on {{ $labels.instance }}."}

      - alert: JobgateRunsFailing
        expr: |
          sum by (queue) (increase(jobgate_workerd_runs_total{outcome="failed"}[15m]))
            / sum by (queue) (increase(jobgate_workerd_runs_total{outcome=~"failed|completed|passed_on"}[15m])) > 0.25
            and sum by (queue) (increase(jobgate_workerd_runs_total{outcome="failed"}[15m])) >= 5
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $value | humanizePercentage }} of the runs in {{ $labels.queue }} fail."}

      - alert: JobgateJobsKilled
        expr: sum by (queue, cause) (increase(jobgate_workerd_terminations_total{cause=~"hang|timeout|memory"}[15m])) > 0
        labels: {severity: warning}
        annotations: {summary: "Jobs in {{ $labels.queue }} were stopped. The cause: {{ $labels.cause }}."}

      - alert: JobgateScheduledJobFailed
        expr: count by (schedule) (jobgate_schedule_latest_job_timestamp_seconds{status="failed"})
        labels: {severity: warning}
        annotations: {summary: "The latest job of the schedule {{ $labels.schedule }} failed."}

      - alert: JobgateScheduleSkipped
        expr: max by (schedule) (increase(jobgate_schedule_skipped_total[1h])) > 0
        labels: {severity: warning}
        annotations: {summary: "The schedule {{ $labels.schedule }} has skipped a firing."}
