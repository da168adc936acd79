--include lookup

-- Makes jobs of plain Asynq tasks. A task outside its type's queue is moved
-- there, but only if the worker settings name that type.
-- Returns 1 or 0 for each task: whether it is a job now, or gone.
--args: tasks task...
--each task: queue text, id text, type text, home text, token_digest text   home is the type's queue

local DEFAULT_RETRIES, MAX_INT32 = 25, 2147483647

local function may_move(job, home)
  return (job.state == 'pending' or job.state == 'scheduled')
    and tonumber(redis.call('ZSCORE', NAMED, home) or 0) > now_ms()
    and not blocked_in(job, home)
end

local function move_home(job, home)
  local due = job.state == 'scheduled' and redis.call('ZSCORE', queue_key(job.queue, 'scheduled'), job.id)
  take_out(job)
  move_to(job, home)
  if due then park(job, 'scheduled', tonumber(due)) else enqueue_by_age(job) end
end

local function adopt(queue, id, job_type, home, token)
  local job = load_job(queue, id)
  if not job or job.added then return 1 end
  if home ~= queue and not may_move(job, home) then return 0 end
  if job.entry and not shadowed(job) then
    -- The entry is that of a deleted job with the same id.
    reindex(id, job.entry, nil)
    job.entry = nil
  end

  job.added = job.pending_since and string.sub(job.pending_since, 1, -4) or int(now_us())
  if home ~= queue then move_home(job, home) end
  local retries = number_field(message(job), MSG.retry)
  redis.call('HSETNX', TYPES, home, job_type)
  redis.call('SADD', QUEUES, home)
  redis.call('HDEL', DRIFT, queue)
  update(job, {
    added = job.added, token = token,
    own_attempts = retries ~= DEFAULT_RETRIES and math.min(retries + 1, MAX_INT32) or nil,
  })
  reconcile(job)
  return 1
end

local adopted = {}
for task in args.tasks do adopted[#adopted + 1] = adopt(task.queue, task.id, task.type, task.home, task.token_digest) end
return adopted
