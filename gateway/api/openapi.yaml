openapi: 3.0.3
info:
  title: jobgate
  version: "1"
  description: >-
    Add, find and control jobs, and watch the workers. Times are UTC. A name that ends in `_ns` is a
    length of time in nanoseconds. An unknown query parameter or JSON key is refused.
servers:
  - url: /api/v1
security:
  - adminToken: []

paths:
  /jobs:
    post:
      operationId: addJobs
      summary: Add one job, or a list of them, all or none
      requestBody:
        required: true
        content:
          application/json:
            schema:
              oneOf:
                - $ref: "#/components/schemas/NewJob"
                - {type: array, items: {$ref: "#/components/schemas/NewJob"}}
      responses: &added
        "201":
          description: The ids, in the order of the request
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [ids]
                properties:
                  ids: {type: array, items: {type: string}}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: searchJobs
      summary: Search jobs, newest first
      description: >-
        Each job carries only the first 256 bytes of its metadata. A call checks a bounded number of
        jobs, so a page can be short or empty and still have a `next`.
      parameters:
        - $ref: "#/components/parameters/status"
        - $ref: "#/components/parameters/type"
        - $ref: "#/components/parameters/user_token"
        - $ref: "#/components/parameters/worker"
        - $ref: "#/components/parameters/day"
        - $ref: "#/components/parameters/time_zone"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/as_of"
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/limit"
        - {name: waiting, in: query, description: Also say why each New job waits, schema: {type: boolean, default: false}}
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [jobs, as_of]
                properties:
                  jobs: {type: array, items: {$ref: "#/components/schemas/Job"}}
                  next: {type: string, description: The cursor of the next page; absent at the end}
                  as_of: {type: string, format: date-time, description: The time of the search by the store's clock}
        default: {$ref: "#/components/responses/Problem"}

  /jobs/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getJob
      summary: Read a job, and why it waits
      responses:
        "200":
          description: The job
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Job"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteJob
      summary: Delete a job in any status; a running one is stopped
      responses: &changes
        "200": {$ref: "#/components/responses/Changed"}
        default: {$ref: "#/components/responses/Problem"}

  /jobs/{id}/abort:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: abortJob
      summary: Abort a job; one that has ended is not changed
      requestBody: {$ref: "#/components/requestBodies/Abort"}
      responses: *changes

  /jobs/{id}/reset:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: resetJob
      summary: Make a job New again; a running one is stopped first
      requestBody: {$ref: "#/components/requestBodies/Reset"}
      responses: *changes

  /jobs/{id}/metadata:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getMetadata
      summary: Read a job's metadata byte for byte
      responses:
        "200":
          description: The metadata
          content:
            application/octet-stream:
              schema: {type: string, format: binary}
        default: {$ref: "#/components/responses/Problem"}

  /jobs/{id}/runs:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getRuns
      summary: List a job's last 100 runs, oldest first
      responses:
        "200":
          description: The runs
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [runs]
                properties:
                  runs: {type: array, items: {$ref: "#/components/schemas/Run"}}
        default: {$ref: "#/components/responses/Problem"}

  /jobs/{id}/messages:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getMessages
      summary: Read what a run wrote to stdout and stderr
      parameters: &run
        - {name: run, in: query, description: The run's number; the latest by default, schema: {type: integer, minimum: 0}}
      responses:
        "200":
          description: The output. Of a long one, the start and the end are kept.
          content:
            text/plain:
              schema: {type: string}
        default: {$ref: "#/components/responses/Problem"}

  /jobs/{id}/report:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getReport
      summary: Read the long report of a run
      parameters: *run
      responses:
        "200":
          description: The report, as plain text whatever it holds. It is empty if the run left none.
          content:
            text/plain:
              schema: {type: string}
        default: {$ref: "#/components/responses/Problem"}

  /jobs/{id}/parts:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getParts
      summary: List a fleet job's first 100 failed parts, and then those that are queued or running
      description: A part that has completed is removed. Each carries only the first 256 bytes of its metadata.
      parameters: [{$ref: "#/components/parameters/limit"}]
      responses:
        "200":
          description: The parts
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [jobs]
                properties:
                  jobs: {type: array, items: {$ref: "#/components/schemas/Job"}}
        default: {$ref: "#/components/responses/Problem"}

  /bulk/abort:
    parameters: &bulk
      - $ref: "#/components/parameters/status"
      - $ref: "#/components/parameters/type"
      - $ref: "#/components/parameters/user_token"
      - $ref: "#/components/parameters/worker"
      - $ref: "#/components/parameters/day"
      - $ref: "#/components/parameters/time_zone"
      - $ref: "#/components/parameters/from"
      - $ref: "#/components/parameters/to"
      - $ref: "#/components/parameters/as_of"
      - $ref: "#/components/parameters/cursor"
      - name: limit
        in: query
        description: Hand back a cursor after about this many jobs, instead of after five seconds
        schema: {type: integer, minimum: 1, maximum: 500}
      - {name: all, in: query, description: Needed when there is no filter, schema: {type: boolean}}
    post:
      operationId: abortJobs
      summary: Abort the jobs that match a filter
      requestBody: {$ref: "#/components/requestBodies/Abort"}
      responses: *changes

  /bulk/reset:
    parameters: *bulk
    post:
      operationId: resetJobs
      summary: Reset the jobs that match a filter
      requestBody: {$ref: "#/components/requestBodies/Reset"}
      responses: *changes

  /bulk/delete:
    parameters: *bulk
    post:
      operationId: deleteJobs
      summary: Delete the jobs that match a filter
      responses: *changes

  /events:
    get:
      operationId: streamEvents
      summary: Follow changes to jobs as server-sent events
      description: >-
        Each message has an id. Send the last one as `Last-Event-ID` or `cursor` to resume, on any
        gateway. The message `jobs` holds a list of Event. `ready` opens the stream and keeps it alive.
        `missed` says that the cursor was older than the last 10,000 changes: read the jobs afresh.
      parameters:
        - {name: cursor, in: query, schema: {type: string}}
        - {name: id, in: query, description: Only these jobs, schema: {type: array, items: {type: string}}}
        - {name: Last-Event-ID, in: header, schema: {type: string}}
      responses:
        "200":
          description: The stream
          content:
            text/event-stream:
              schema: {type: string}
        default: {$ref: "#/components/responses/Problem"}

  /queues:
    get:
      operationId: getQueues
      summary: Count the jobs of each type
      responses:
        "200":
          description: The types that have jobs or workers
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [queues]
                properties:
                  queues: {type: array, items: {$ref: "#/components/schemas/Queue"}}
        default: {$ref: "#/components/responses/Problem"}

  /throughput:
    get:
      operationId: getThroughput
      summary: Count the runs that ended in each of the last 60 minutes
      responses:
        "200":
          description: The minutes, oldest first
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [minutes]
                properties:
                  minutes:
                    type: array
                    items:
                      type: object
                      additionalProperties: false
                      required: [start, runs]
                      properties:
                        start: {type: string, format: date-time}
                        runs:
                          type: object
                          description: By queue, then by outcome
                          additionalProperties: {type: object, additionalProperties: {type: integer}}
        default: {$ref: "#/components/responses/Problem"}

  /workers:
    get:
      operationId: getWorkers
      summary: List the live worker daemons and the paused machines
      responses:
        "200":
          description: The fleet
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [workers, paused]
                properties:
                  workers: {type: array, items: {$ref: "#/components/schemas/Worker"}}
                  paused: {type: array, items: {type: string}}
        default: {$ref: "#/components/responses/Problem"}

  /workers/{name}/pause:
    parameters: &machine
      - {name: name, in: path, required: true, description: The machine's name, schema: {type: string}}
    post:
      operationId: pauseMachine
      summary: Let a machine finish its jobs and take no new ones, also after a restart
      responses: &paused
        "200":
          description: The machine's new state
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [paused, live]
                properties:
                  paused: {type: boolean}
                  live: {type: boolean, description: Whether a daemon of that name is running}
        default: {$ref: "#/components/responses/Problem"}

  /workers/{name}/resume:
    parameters: *machine
    post:
      operationId: resumeMachine
      summary: Let a paused machine take jobs again
      responses: *paused

  /schedules:
    get:
      operationId: getSchedules
      summary: List the schedules of the running gateways, by name
      responses:
        "200":
          description: The schedules
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [schedules]
                properties:
                  schedules: {type: array, items: {$ref: "#/components/schemas/Schedule"}}
        default: {$ref: "#/components/responses/Problem"}

  /schedules/{name}:
    parameters: &schedule
      - {name: name, in: path, required: true, description: The schedule's name in any letter case, schema: {type: string}}
    get:
      operationId: getSchedule
      summary: Read a schedule
      responses: &scheduleState
        "200":
          description: The schedule
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Schedule"}
        default: {$ref: "#/components/responses/Problem"}

  /schedules/{name}/history:
    parameters: *schedule
    get:
      operationId: getScheduleHistory
      summary: List a schedule's jobs, newest first
      parameters:
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: A page, which can be short or empty and still have a `next`
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [firings]
                properties:
                  firings: {type: array, items: {$ref: "#/components/schemas/Firing"}}
                  next: {type: string, description: The cursor of the next page; absent at the end}
        default: {$ref: "#/components/responses/Problem"}

  /schedules/{name}/run:
    parameters: *schedule
    post:
      operationId: runSchedule
      summary: Add a job of a schedule now, paused or not
      description: Unless the schedule allows overlap, this gets 409 with the code `overlap` while an earlier job has not ended.
      responses: *added

  /schedules/{name}/pause:
    parameters: *schedule
    post:
      operationId: pauseSchedule
      summary: Let a schedule's firings pass without a job, also after a restart
      responses: *scheduleState

  /schedules/{name}/resume:
    parameters: *schedule
    post:
      operationId: resumeSchedule
      summary: Let a paused schedule fire again, from its next time on
      responses: *scheduleState

  /openapi.yaml:
    get:
      operationId: getOpenAPI
      summary: Read this document
      responses:
        "200":
          description: The document
          content:
            application/yaml:
              schema: {type: object}
        default: {$ref: "#/components/responses/Problem"}

components:
  securitySchemes:
    adminToken: {type: http, scheme: bearer}

  parameters:
    id: {name: id, in: path, required: true, description: A GUID in any spelling or a plain Asynq task's id, schema: {type: string}}
    status:
      name: status
      in: query
      description: Repeat it, or put commas between statuses
      schema: {type: array, items: {type: string}}
    type: {name: type, in: query, allowEmptyValue: true, description: Empty for untyped jobs, schema: {type: string}}
    user_token: {name: user_token, in: query, allowEmptyValue: true, schema: {type: string}}
    worker: {name: worker, in: query, description: The machine of the latest run, schema: {type: string}}
    day: {name: day, in: query, description: The day on which the job was added, schema: {type: string, format: date}}
    time_zone: {name: time_zone, in: query, description: The zone of `day`, schema: {type: string, default: UTC}}
    from: {name: from, in: query, description: Added at this time or later, schema: {type: string, format: date-time}}
    to: {name: to, in: query, description: Added before this time, schema: {type: string, format: date-time}}
    as_of:
      name: as_of
      in: query
      description: >-
        The `as_of` of an earlier search. Leaves out the jobs that have since been added, or have
        come to the filter's status or worker, so that a bulk change touches no job unseen.
      schema: {type: string, format: date-time}
    cursor: {name: cursor, in: query, description: The `next` of the call before, schema: {type: string}}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 500, default: 50}}

  requestBodies:
    Abort:
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            properties:
              reason: {type: string, nullable: true}
    Reset:
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            properties:
              type: {type: string, nullable: true, description: Empty keeps the job's}
              metadata: {type: string, nullable: true, description: Empty keeps the job's}

  responses:
    Changed:
      description: What was changed
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [changed]
            properties:
              changed: {type: integer, description: How many jobs}
              next: {type: string, description: "A bulk call works for about 5 s. If this is present, repeat it with this cursor."}
    Problem:
      description: A refusal. Too many wrong tokens from one address get 429 with the code `forbidden`.
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [code, message]
            properties:
              code:
                type: string
                enum: [invalid, bad_id, unauthorized, forbidden, not_found, no_operation, duplicate_id, overlap, limit, unavailable, internal]
              message: {type: string}

  schemas:
    NewJob:
      type: object
      additionalProperties: false
      properties:
        id: {type: string, nullable: true, description: A GUID; made by the server if absent}
        type: {type: string, nullable: true}
        user_token: {type: string, nullable: true, description: The empty string is a token; null is none}
        metadata: {type: string, nullable: true}

    Job:
      type: object
      additionalProperties: false
      required: [id, type, user_token, metadata, status, percent, note, worker, attempts, error_id, error, must_abort, abort_reason, added_at, updated_at]
      properties:
        id: {type: string}
        type: {type: string, nullable: true}
        user_token: {type: string, nullable: true}
        metadata: {type: string, nullable: true}
        status: {type: string, enum: [New, Queried, Started, Completed, Failed, Aborted]}
        percent: {type: integer, minimum: 0, maximum: 100}
        note: {type: string, nullable: true, description: WorkerMetadata in SOAP}
        worker: {type: string, nullable: true}
        attempts: {type: integer}
        error_id: {type: integer}
        error: {type: string, nullable: true, description: The last failure; it stays when a later run succeeds}
        must_abort: {type: boolean}
        abort_reason: {type: string, nullable: true}
        added_at: {type: string, format: date-time}
        updated_at: {type: string, format: date-time}
        started_at: {type: string, format: date-time}
        completed_at: {type: string, format: date-time}
        failed_at: {type: string, format: date-time}
        parent: {type: string, description: "Of a part: the id of its fleet job"}
        part: {type: integer, description: "Of a part: its number from 1"}
        parts:
          type: object
          description: Of a fleet job that has split itself. An aborted or deleted part counts as failed.
          additionalProperties: false
          required: [total, completed, failed]
          properties:
            total: {type: integer}
            completed: {type: integer}
            failed: {type: integer}
        waiting:
          type: object
          additionalProperties: false
          required: [reason, message]
          properties:
            reason:
              oneOf:
                - {type: string, enum: [in_line, no_worker, delayed, backing_off, grouped, earlier_run, queue_paused]}
                - $ref: "#/components/schemas/Hold"
            message: {type: string}
            label: {type: string, description: "If the reason is a hold, the label of its State"}
            tone: {type: string, description: "If the reason is a hold, the tone of its State"}
            place: {type: integer, description: The place in the queue from 1}
            until: {type: string, format: date-time}

    Run:
      type: object
      additionalProperties: false
      required: [number, attempt, worker, cpu_time_ns, peak_memory]
      properties:
        number: {type: integer, description: From 1 and across resets}
        attempt: {type: integer}
        worker: {type: string}
        started_at: {type: string, format: date-time}
        ended_at: {type: string, format: date-time}
        outcome: {type: string, description: Absent while it runs, enum: [completed, failed, aborted, passed_on, returned, lost, reset]}
        error_id: {type: integer}
        error: {type: string}
        cpu_time_ns: {type: integer, format: int64}
        peak_memory: {type: integer, format: int64, description: Bytes; 0 if unknown}
        note: {type: string, description: "The run's short status: the first 500 bytes of its last note"}
        report_bytes: {type: integer, description: The length of its long report}

    Schedule:
      type: object
      additionalProperties: false
      required: [name, cron, time_zone, type, overlap, max_delay_ns, keep, paused, next_at, skipped]
      properties:
        name: {type: string}
        cron: {type: string}
        time_zone: {type: string}
        type: {type: string}
        metadata: {type: string, description: Absent if the handler's applies}
        user_token: {type: string}
        overlap: {type: boolean}
        max_delay_ns: {type: integer, format: int64, description: 0 for none}
        keep: {type: integer}
        paused: {type: boolean}
        next_at: {type: string, format: date-time, description: It moves on while the schedule is paused too}
        skipped: {type: integer, description: Firings that made no job because of an overlap or max_delay}
        skipped_at: {type: string, format: date-time, description: When the last of those was due}
        latest: {$ref: "#/components/schemas/Firing"}

    Firing:
      type: object
      description: A job that a schedule made, with the first 256 bytes of its metadata
      additionalProperties: false
      required: [job]
      properties:
        due_at: {type: string, format: date-time, description: Absent if somebody asked for the job}
        report_bytes: {type: integer, description: The length of the report of the job's latest run}
        job: {$ref: "#/components/schemas/Job"}

    Event:
      type: object
      additionalProperties: false
      required: [id, queue, status, percent]
      properties:
        id: {type: string}
        queue: {type: string}
        status: {type: string, description: NotFound for a deleted job, enum: [NotFound, New, Queried, Started, Completed, Failed, Aborted]}
        percent: {type: integer}

    Queue:
      type: object
      additionalProperties: false
      required: [queue, type, paused, oldest_wait_ns, delayed, jobs]
      properties:
        queue: {type: string}
        type: {type: string}
        paused: {type: boolean}
        oldest_wait_ns: {type: integer, format: int64, description: How long the next job has been ready}
        delayed: {type: integer, description: New jobs that wait for a time}
        jobs: {type: object, description: By status, additionalProperties: {type: integer}}

    Hold:
      type: string
      description: Why a daemon takes no job of a type
      enum: [slots_full, cores_full, fleet_full, machine_full, cpu_gate, store_full, paused, handler_broken, not_mounted, not_listed]

    State:
      type: object
      description: What to show for a daemon, or for one of its job types
      additionalProperties: false
      required: [name, label, tone, rank]
      properties:
        name:
          type: string
          description: >-
            For a daemon `idle`, `working`, `paused` or `stopping`. For a type `ready`, `stopping` or a Hold.
        label: {type: string, description: The name in words for people}
        tone: {type: string, enum: [good, busy, warn, bad]}
        message: {type: string, description: Why no job is taken}
        rank: {type: integer, description: "Among the states of a type, the lowest is closest to taking a job"}

    Worker:
      type: object
      additionalProperties: false
      required: [id, name, pid, started_at, paused, stopping, state, cores, cpu, types, jobs]
      properties:
        id: {type: string}
        name: {type: string}
        pid: {type: integer}
        started_at: {type: string, format: date-time}
        paused: {type: boolean}
        stopping: {type: boolean}
        state: {$ref: "#/components/schemas/State"}
        cores: {type: number}
        cpu: {type: number, description: Percent of those cores in use}
        types:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [name, running, slots, state]
            properties:
              name: {type: string}
              running: {type: integer}
              slots: {type: integer}
              hold: {$ref: "#/components/schemas/Hold"}
              state: {$ref: "#/components/schemas/State"}
              problem: {type: string}
              cores: {type: string, description: "What a job takes of the machine: a number, `all` or `fleet`"}
              title: {type: string, description: The handler's name}
              description: {type: string}
              metadata: {type: string, description: What the handler gives a job that has none}
              settings: {type: object, description: The type's effective worker settings}
        jobs:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [id, type, started_at]
            properties:
              id: {type: string}
              type: {type: string}
              started_at: {type: string, format: date-time}
