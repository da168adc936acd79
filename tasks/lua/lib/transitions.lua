--include queue

-- The state machine. Each function takes a job that is in no list and puts it in one.

-- Error ids of failures that no job program reported. They match errors.go.
local ERROR_WORKER_LOST, ERROR_OTHER_TOOL, ERROR_NOT_PASSED_ON, ERROR_PARTS = -1, -7, -8, -9

local function become_aborted(job)
  archive(job)
  update(job, { status = 'Aborted', pending_since = false })
end

local function become_completed(job)
  local msg = message(job)
  local retention = number_field(msg, MSG.retention)
  if retention == 0 or retention > FOREVER then retention = FOREVER end
  park(job, 'completed', now_ms() / 1000 + retention)
  release_unique_lock(job)
  update(job, {
    status = 'Completed', percent = 100, completed = now_ms(),
    -- Of two numbers in a message, the later counts.
    msg = msg .. encoded(MSG.completed_at, now_s()) .. encoded(MSG.retention, retention),
  })
end

-- Makes a job New, unless it has been aborted meanwhile.
local function become_new(job, enqueue)
  if job.abort then return become_aborted(job) end
  enqueue(job)
  update(job, { status = false, percent = false })
end

-- Records a failure, and retries the job after delay_ms if it has attempts left.
local function fail(job, error_id, text, final, delay_ms)
  local attempts, limit = tonumber(job.attempts or 1), tonumber(job.max_attempts or 1)
  final = final or attempts >= limit
  amend(job, {
    failed = now_ms(), error_id = error_id, error = text, percent = false,
    msg = edited(message(job), {
      [MSG.error] = text, [MSG.failed_at] = now_s(),
      [MSG.retry] = limit - 1, [MSG.retried] = final and math.max(attempts - 1, 0) or attempts,
    }),
  })
  if final then
    archive(job)
    update(job, { status = 'Failed' })
  elseif delay_ms > 0 then
    become_new(job, function() park(job, 'retry', (now_ms() + delay_ms) / 1000) end)
  else
    become_new(job, enqueue_by_age)
  end
end

-- Forgets what earlier runs left, as a reset does. It moves the job nowhere.
local function start_over(job)
  amend(job, {
    status = false, attempts = false, percent = false, worker = false, machine = false, note = false,
    started = false, completed = false, failed = false, error_id = false, error = false,
    abort = false, abort_reason = false, split = false, parts = false,
    msg = edited(message(job), {
      [MSG.retried] = false, [MSG.error] = false, [MSG.failed_at] = false, [MSG.completed_at] = false,
    }),
  })
end

--seldom
local function set_metadata(job, metadata)
  amend(job, { no_metadata = false, msg = edited(message(job), { [MSG.payload] = metadata }) })
end

local function set_type(job, queue, job_type)
  redis.call('HSETNX', TYPES, queue, job_type)
  amend(job, { no_type = false, msg = edited(message(job), { [MSG.type] = job_type }) })
end

-- Says why a job cannot change to another queue, or nothing if it can.
--seldom
local function queue_refusal(job, queue, max_types)
  if blocked_in(job, queue) then return 'duplicate' end
  if redis.call('HEXISTS', TYPES, queue) == 0 and redis.call('HLEN', TYPES) >= max_types then return 'too many types' end
end

-- Ends the wait of a job that was reset while it ran.
--seldom
local function resume_after_reset(job)
  local queue = job.reset_to
  amend(job, { reset_to = false })
  if blocked_in(job, queue) then
    return fail(job, ERROR_NOT_PASSED_ON, 'The queue of the new job type holds another task with this id.', true)
  end
  move_to(job, queue)
  become_new(job, enqueue_by_age)
end
