--include transitions counters

-- A run lives apart from its job, from claim to finish. It holds its slots and
-- its lease even after the job is deleted, for as long as the process may live.

local RUNS_KEPT, LONGEST_STATUS = 100, 500

-- A lease can last a day. A live worker is heard from well within this many ms all the same.
local LONGEST_SILENCE = 10 * 60 * 1000

local function slot_counters(run) return { run.queue .. '/', run.queue .. '/' .. run.machine, '/' .. run.machine } end

local function cores_counter(run) return '//' .. run.machine end

local function read_run(token, stored)
  local lease, cores, machine, queue, id = string.match(stored, '^(%d+)%+(%d+)/([^/]*)/([^/]*)/(.*)$')
  return { token = token, lease = tonumber(lease), cores = tonumber(cores), machine = machine, queue = queue, id = id }
end

local function load_run(token)
  local stored = redis.call('HGET', RUNS, token)
  return stored and read_run(token, stored) or nil
end

-- The fence: a run may write only to the job that this returns.
local function job_of(run)
  local job = load_job(run.queue, run.id)
  if job and job.run == run.token and job.state == 'active' then return job end
  return nil, job
end

-- The job that is still a run's, and has not been reset.
local function current_job(token)
  local run = load_run(token)
  local job = run and job_of(run)
  return job and not job.reset_to and job
end

local function extend_lease(run, job)
  local expiry = now_ms() + run.lease
  redis.call('ZADD', LEASES, int(expiry), run.token)
  if job then redis.call('ZADD', queue_key(run.queue, 'lease'), int(math.ceil(expiry / 1000)), run.id) end
end

-- A claim that was held up on its way can arrive after its repeat, and even after that
-- run has ended. So a daemon numbers its tokens, as series~number, and each works once.
local function read_series(token)
  local series, number = string.match(token, '^(%w+)~(%d+)$')
  return series and idempotency_key(series), number
end

local function is_spent(token)
  local key, number = read_series(token)
  return key and tonumber(number) <= tonumber(redis.call('GET', key) or 0)
end

local function spend(token)
  local key, number = read_series(token)
  if key then redis.call('SET', key, number, 'EX', '3600') end
end

local function open_run(run)
  spend(run.token)
  redis.call('HSET', RUNS, run.token,
    int(run.lease) .. '+' .. int(run.cores) .. '/' .. run.machine .. '/' .. run.queue .. '/' .. run.id)
  for _, counter in ipairs(slot_counters(run)) do redis.call('HINCRBY', SLOTS, counter, '1') end
  if run.cores > 0 then redis.call('HINCRBY', SLOTS, cores_counter(run), int(run.cores)) end
end

local function free_slots(counter, count)
  if redis.call('HINCRBY', SLOTS, counter, '-' .. count) <= 0 then redis.call('HDEL', SLOTS, counter) end
end

local function close_run(run)
  redis.call('HDEL', RUNS, run.token)
  redis.call('ZREM', LEASES, run.token)
  for _, counter in ipairs(slot_counters(run)) do free_slots(counter, '1') end
  if run.cores > 0 then free_slots(cores_counter(run), int(run.cores)) end
end

-- Tells whoever runs an active job to look at it now.
local function notify_run(job)
  if job.run then
    redis.call('PUBLISH', NOTICE_CHANNEL, 'run ' .. job.run)
    -- So that an operator can free the job of a dead worker with a long lease.
    redis.call('ZADD', LEASES, 'XX', 'LT', int(now_ms() + LONGEST_SILENCE), job.run)
  else
    redis.call('PUBLISH', CANCEL_CHANNEL, job.id)
  end
end

-- Adds the job's current run to its history, in the fields that RunRecord.Decoded reads.
local function write_history(job, ending)
  local number = tonumber(job.runs)
  redis.call('HSET', job.key, 'run:' .. job.runs,
    encoded(1, job.worker) .. encoded(2, tonumber(job.attempts or 0)) .. encoded(3, tonumber(job.started or 0)) ..
    encoded(4, now_ms()) .. encoded(5, ending.outcome) .. encoded(6, ending.error_id and tostring(ending.error_id)) ..
    encoded(7, ending.error) .. encoded(8, ending.cpu_ms) .. encoded(9, ending.peak_memory) ..
    encoded(10, job.note and string.sub(job.note, 1, LONGEST_STATUS)) .. encoded(11, ending.report and #ending.report))
  if ending.report then redis.call('HSET', job.key, 'report:' .. job.runs, ending.report) end
  if number > RUNS_KEPT then
    local oldest = int(number - RUNS_KEPT)
    redis.call('HDEL', job.key, 'run:' .. oldest, 'log:' .. oldest, 'log_gzip:' .. oldest, 'report:' .. oldest)
  end
  if ending.outcome ~= 'returned' then count_run(job.queue, ending.outcome) end
end

-- Stores what a run reported.
--each progress: percent optional, note optional, output optional, is_gzip flag
local function store_progress(job, progress)
  local percent, note = progress.percent, progress.note
  if progress.is_gzip then
    redis.call('HSET', job.key, 'log_gzip:' .. job.runs, progress.output,
      'log:' .. job.runs, '[This output is compressed. A newer jobgate can show it.]') -- as in output.go
  elseif progress.output then
    redis.call('HSET', job.key, 'log:' .. job.runs, progress.output)
  end
  if (percent and percent ~= (job.percent or '0')) or (note and note ~= job.note) then
    update(job, { percent = percent, note = note })
  end
end

-- Takes an active job from its run. False means that a reset has decided its future.
local function end_run(job)
  take_out(job)
  redis.call('HDEL', job.key, 'run')
  job.run = nil
  if not job.reset_to then return true end
  resume_after_reset(job)
  return false
end

-- Charges an active job for a worker that vanished.
local function lose(job)
  local ending = {
    outcome = 'lost', error_id = ERROR_WORKER_LOST,
    error = 'Worker ' .. (job.worker or '(unknown)') .. ' stopped answering for longer than its lease (workerd.lease).',
  }
  local ours = job.run
  if not end_run(job) then return end
  if ours then write_history(job, ending) end
  if job.abort then return become_aborted(job) end
  if not ours then
    -- Another consumer took it, so no claim has counted the attempt or set the limit.
    amend(job, { attempts = (job.attempts or 0) + 1, max_attempts = job.max_attempts or job.own_attempts or 3 })
  end
  fail(job, ending.error_id, ending.error, false, 0)
end
