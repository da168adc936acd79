--include keys clock message index

-- A job is a table of its hash fields, plus id, queue, key and entry.
--
--   state, unique_key           Asynq's own
--   pending_since               Asynq's own too, in nanoseconds
--   added                       microseconds; absent until a plain Asynq task is adopted
--   status                      absent for New
--   token, machine              digests of the user token and the worker's name
--   no_type, no_metadata        the caller sent nil, which the message cannot say
--   run                         the token of the current run
--   runs                        runs so far, across resets; run:N, log:N, log_gzip:N and report:N hold each one
--   attempts, max_attempts      since the last reset; the limit that the last worker set
--   own_attempts                a plain task's own limit, which overrides the worker's
--   reset_to                    the queue that a reset job joins when its run has ended
--   parent, part                of a part: its fleet job's id, and its number
--   split                       of a fleet job that waits for its parts: the token of the run that added them
--   parts                       total/completed/failed; failed_parts lists the first that failed
--   started, updated, completed, failed    milliseconds
--
-- These are read only on demand:
--
--   msg, group                  Asynq's own
--   ended                       the token of the last run that was stored
--   waited                      microseconds for which the job was ready before its latest claim
local FIELDS = {
  'state', 'unique_key', 'pending_since', 'added', 'status', 'token', 'machine', 'no_type', 'no_metadata',
  'run', 'runs', 'attempts', 'max_attempts', 'own_attempts', 'reset_to',
  'started', 'updated', 'completed', 'failed',
  'worker', 'percent', 'note', 'error_id', 'error', 'abort', 'abort_reason',
  'parent', 'part', 'split', 'parts',
}

-- Pass the index entry when it has been read already.
local function load_job(queue, id, entry)
  local key = task_key(queue, id)
  local values = redis.call('HMGET', key, unpack(FIELDS))
  if not values[1] then return nil end
  -- The nils reserve space, since a table that grows is built anew each time.
  local job = {
    id = id, queue = queue, key = key, entry = entry or redis.call('HGET', IDS, id),
    state = nil, added = nil, token = nil, status = nil, updated = nil,
  }
  for i = 1, #FIELDS do
    if values[i] then job[FIELDS[i]] = values[i] end
  end
  return job
end

local function on_demand(job, field) return redis.call('HGET', job.key, field) end

local function message(job) return on_demand(job, 'msg') or '' end

-- Asynq lets two queues hold one id. The later task runs, but stays out of the index.
local function shadowed(job)
  local indexed_in = job.entry and entry_queue(job.entry)
  return indexed_in and indexed_in ~= job.queue and redis.call('EXISTS', task_key(indexed_in, job.id)) == 1
end

local function index(job)
  if shadowed(job) then return end
  local entry = index_entry(job)
  reindex(job.id, job.entry, entry, job.added)
  job.entry = entry
  publish_events(job.id, event(job.status or 'New', job.percent or '0', job.queue))
end

-- Stores changes to a job's fields; false removes a field. It is a step on the
-- way to an update, which tells the index.
local function amend(job, changes)
  changes.updated = now_ms()
  local set, removed = {}, {}
  for field, value in pairs(changes) do
    if type(value) == 'number' then value = int(value) end
    if value then
      set[#set + 1] = field
      set[#set + 1] = value
    else
      removed[#removed + 1] = field
    end
    job[field] = value or nil
  end
  redis.call('HSET', job.key, unpack(set))
  if removed[1] then redis.call('HDEL', job.key, unpack(removed)) end
end

-- The last step of every change, so that record, index and events cannot drift apart.
local function update(job, changes)
  amend(job, changes)
  index(job)
end

-- The reply for a job, in the order of recordFields in internal/layout/record.go. A nil would end it.
local function record(job, msg)
  return {
    'ok', job.id, msg or message(job), job.added, job.status or false, job.updated or false,
    job.no_type or false, job.no_metadata or false, job.run or false, job.runs or false, job.attempts or false,
    job.reset_to or false, job.started or false, job.completed or false, job.failed or false, job.worker or false,
    job.percent or false, job.note or false, job.error_id or false, job.error or false, job.abort or false,
    job.abort_reason or false, job.parent or false, job.part or false, job.parts or false,
  }
end
