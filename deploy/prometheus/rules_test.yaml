# For "promtool test rules". Two gateways report each figure of the store.
rule_files: [rules.yaml]

tests:
  - name: a busy fleet raises nothing
    interval: 1m
    input_series:
      - {series: 'up{job="jobgate", instance="g1"}', values: 1+0x70}
      - {series: 'up{job="other", instance="x"}', values: 0+0x70}
      - {series: 'jobgate_store_up{instance="g1"}', values: 1+0x70}
      - {series: 'jobgate_workers{instance="g1", state="active"}', values: 2+0x70}
      - {series: 'jobgate_queue_depth{instance="g1", queue="ocr"}', values: 5+0x70}
      - {series: 'jobgate_queue_depth{instance="g2", queue="ocr"}', values: 5+0x70}
      - {series: 'jobgate_queue_paused{instance="g1", queue="ocr"}', values: 0+0x70}
      - {series: 'jobgate_queue_paused{instance="g2", queue="ocr"}', values: 0+0x70}
      - {series: 'jobgate_queue_workers{instance="g1", queue="ocr"}', values: 2+0x70}
      - {series: 'jobgate_queue_oldest_wait_seconds{instance="g1", queue="ocr"}', values: 30+0x70}
      - {series: 'jobgate_jobs{instance="g1", queue="ocr", status="started"}', values: 3+0x70}
      - {series: 'jobgate_jobs{instance="g2", queue="ocr", status="started"}', values: 3+0x70}
      - {series: 'jobgate_jobs{instance="g1", queue="ocr", status="queried"}', values: 1+0x70}
      - {series: 'jobgate_jobs{instance="g1", queue="ocr", status="completed"}', values: 900+0x70}
      - {series: 'jobgate_gateway_request_duration_seconds_count{instance="g1", service="job_service", code="200"}', values: 0+99x70}
      - {series: 'jobgate_gateway_request_duration_seconds_count{instance="g1", service="job_service", code="500"}', values: 0+1x70}
      - {series: 'jobgate_workerd_hold{instance="w1", queue="ocr", reason="slots_full"}', values: 1+0x70}
      - {series: 'jobgate_workerd_runs_total{instance="w1", queue="ocr", outcome="completed"}', values: 0+20x70}
      - {series: 'jobgate_workerd_runs_total{instance="w1", queue="ocr", outcome="failed"}', values: 0+1x70}
      - {series: 'jobgate_workerd_runs_total{instance="w1", queue="rare", outcome="failed"}', values: 0+0x55 3+0x15}
      - {series: 'jobgate_workerd_terminations_total{instance="w1", queue="ocr", cause="crash"}', values: 0+1x70}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 65m, exp_samples: []}
      - expr: queue:jobgate_demand:max
        eval_time: 5m
        exp_samples: [{labels: 'queue:jobgate_demand:max{queue="ocr"}', value: 9}]

  - name: the store and a worker are down
    interval: 1m
    input_series:
      - {series: 'up{job="jobgate", instance="w1"}', values: 0+0x20}
      - {series: 'jobgate_store_up{instance="g1"}', values: 0+0x20}
      - {series: 'jobgate_gateway_request_duration_seconds_count{instance="g1", service="job_service", code="500"}', values: 0+10x20}
    alert_rule_test:
      - alertname: JobgateNoGateway
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: No gateway that reaches the store can be scraped.}
      - alertname: JobgateStoreUnreachable
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: critical, instance: g1}
            exp_annotations: {summary: g1 cannot reach the store.}
      - alertname: JobgateProcessDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, job: jobgate, instance: w1}
            exp_annotations: {summary: w1 cannot be scraped.}
      - alertname: JobgateCallsFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, service: job_service}
            exp_annotations: {summary: 100% of the calls to job_service fail.}

  - name: each reason for waiting raises its own alert
    interval: 1m
    input_series:
      - {series: 'jobgate_queue_depth{instance="g1", queue="unserved"}', values: 7+0x70}
      - {series: 'jobgate_queue_depth{instance="g2", queue="unserved"}', values: 7+0x70}
      - {series: 'jobgate_queue_workers{instance="g1", queue="unserved"}', values: 0+0x70}
      - {series: 'jobgate_queue_oldest_wait_seconds{instance="g1", queue="unserved"}', values: 900+0x70}
      - {series: 'jobgate_queue_depth{instance="g1", queue="empty"}', values: 0+0x70}
      - {series: 'jobgate_queue_workers{instance="g1", queue="empty"}', values: 0+0x70}
      - {series: 'jobgate_queue_workers{instance="g1", queue="slow"}', values: 1+0x70}
      - {series: 'jobgate_queue_oldest_wait_seconds{instance="g1", queue="slow"}', values: 900+0x70}
      - {series: 'jobgate_queue_depth{instance="g1", queue="paused"}', values: 4+0x70}
      - {series: 'jobgate_queue_paused{instance="g1", queue="paused"}', values: 1+0x70}
      - {series: 'jobgate_queue_workers{instance="g1", queue="paused"}', values: 1+0x70}
      - {series: 'jobgate_queue_oldest_wait_seconds{instance="g1", queue="paused"}', values: 900+0x70}
      - {series: 'jobgate_jobs{instance="g1", queue="paused", status="started"}', values: 1+0x70}
    promql_expr_test:
      - expr: queue:jobgate_demand:max
        eval_time: 5m
        exp_samples: [{labels: 'queue:jobgate_demand:max{queue="paused"}', value: 1}]
    alert_rule_test:
      - alertname: JobgateNoWorker
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, queue: unserved}
            exp_annotations: {summary: "7 jobs wait in unserved, which no worker serves."}
      - alertname: JobgateBacklog
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, queue: slow}
            exp_annotations: {summary: The next job in slow has waited 15m 0s.}
      - alertname: JobgateQueuePaused
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: warning, queue: paused}
            exp_annotations: {summary: "4 jobs wait in paused, which is paused."}

  - name: job programs go wrong
    interval: 1m
    input_series:
      - {series: 'jobgate_workerd_hold{instance="w1", queue="ocr", reason="handler_broken"}', values: 1 1 0 1 1 0 1 1}
      - {series: 'jobgate_workerd_hold{instance="w3", queue="ocr", reason="not_mounted"}', values: 1+0x7}
      - {series: 'jobgate_workerd_runs_total{instance="w2", queue="ocr", outcome="completed"}', values: 0+2x20}
      - {series: 'jobgate_workerd_runs_total{instance="w2", queue="ocr", outcome="failed"}', values: 0+2x20}
      - {series: 'jobgate_workerd_terminations_total{instance="w2", queue="ocr", cause="hang"}', values: 0 0 1+0x20}
    alert_rule_test:
      - alertname: JobgateHandlerBroken
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, instance: w1, queue: ocr, reason: handler_broken}
            exp_annotations: {summary: The program for ocr does not start on w1.}
      - alertname: JobgateShareAway
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, instance: w3, queue: ocr, reason: not_mounted}
            exp_annotations: {summary: The files of ocr jobs are out of reach on w3.}
      - alertname: JobgateRunsFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, queue: ocr}
            exp_annotations: {summary: 50% of the runs in ocr fail.}
      - alertname: JobgateJobsKilled
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, queue: ocr, cause: hang}
            exp_annotations: {summary: "Jobs in ocr were stopped. The cause: hang."}
      - {alertname: JobgateJobsKilled, eval_time: 20m, exp_alerts: []}

  - name: one schedule of two goes wrong
    interval: 1m
    input_series:
      - {series: 'jobgate_schedule_latest_job_timestamp_seconds{instance="g1", schedule="nightly", status="failed"}', values: 60+0x5}
      - {series: 'jobgate_schedule_latest_job_timestamp_seconds{instance="g2", schedule="nightly", status="failed"}', values: 60+0x5}
      - {series: 'jobgate_schedule_skipped_total{instance="g1", schedule="nightly"}', values: 3 3 4 4 4}
      - {series: 'jobgate_schedule_skipped_total{instance="g1", schedule="hourly"}', values: 3 3 3 3 3}
    alert_rule_test:
      - alertname: JobgateScheduledJobFailed
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: warning, schedule: nightly}
            exp_annotations: {summary: The latest job of the schedule nightly failed.}
      - alertname: JobgateScheduleSkipped
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: warning, schedule: nightly}
            exp_annotations: {summary: The schedule nightly has skipped a firing.}
