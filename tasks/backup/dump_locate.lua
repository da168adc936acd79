--include lookup

-- Prepares the reading of jobs' hashes, which is left to the caller so that no script
-- copies them. Returns for each job nothing, to leave it out, or else its key, the ms at
-- which it is due, the ms at which its unique lock ends (0 for none), and the digest of
-- its schedule if it has one. It stops early when the jobs so far are large, or have many runs.
--args: changed_before number, ids text...   only finished jobs that changed before this ms; 0 for any job

local MOST_LENGTHS, MOST_BYTES = 2000, 4 * 1024 * 1024

local ids, lengths = { unpack(args.ids) }, 0

local function length_of(job, field)
  lengths = lengths + 1
  return redis.call('HSTRLEN', job.key, field)
end

-- Most jobs need only a glance to see that no other tool has changed them.
local function glance_at(id, entry)
  if not entry then return nil end
  local job = { id = id, key = task_key(entry_queue(entry), id) }
  job.added, job.state, job.status, job.runs, job.updated, job.parent, job.unique_key =
    unpack(redis.call('HMGET', job.key, 'added', 'state', 'status', 'runs', 'updated', 'parent', 'unique_key'))
  if job.added and job.state == (FINAL[job.status] or not job.status and 'pending') then return job end
  return find_indexed(id)
end

local function is_wanted(job)
  if args.changed_before ~= 0 then return FINAL[job.status] and tonumber(job.updated or 0) < args.changed_before end
  return FINAL[job.status] or not job.parent
end

local function size_of(job)
  -- The message holds the error too.
  local size, latest = length_of(job, 'msg') + length_of(job, 'note'), tonumber(job.runs or 0)
  if job.status == 'Aborted' then size = size + length_of(job, 'abort_reason') end
  for run = latest, math.max(latest - 99, 1), -1 do
    for _, kind in ipairs({ 'log:', 'log_gzip:', 'report:' }) do size = size + length_of(job, kind .. int(run)) end
  end
  return size
end

local function due_at(job)
  -- Maintenance puts a grouped task that is due back in its group.
  if job.state == 'aggregating' then return now_ms() end
  if job.split or job.state ~= 'scheduled' and job.state ~= 'retry' then return 0 end
  return math.floor((redis.call('ZSCORE', queue_key(job.queue, job.state), job.id) or 0) * 1000 + 0.5)
end

local function unique_until(job)
  local is_locked = job.unique_key and redis.call('GET', job.unique_key) == job.id
  return is_locked and now_ms() + redis.call('PTTL', job.unique_key) or 0
end

local entries, located, bytes = redis.call('HMGET', IDS, unpack(ids)), {}, 0
for at, id in ipairs(ids) do
  local job = glance_at(id, entries[at])
  located[at] = {}
  if job and is_wanted(job) then
    located[at], bytes = { job.key, due_at(job), unique_until(job) }, bytes + size_of(job)
  end
  if lengths > MOST_LENGTHS or bytes > MOST_BYTES then break end
end
for _, digest in ipairs(redis.call('ZRANGE', SCHEDULES, '0', '-1')) do
  local scores = redis.call('ZMSCORE', schedule_jobs(digest), unpack(ids, 1, #located))
  for i, place in ipairs(located) do
    if place[1] and scores[i] then place[4] = digest end
  end
end
return located
