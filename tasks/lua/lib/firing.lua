--include schedules create

-- Makes a schedule's jobs, and removes its old ones.

local function has_ended(job) return FINAL[job.status] and job.state ~= 'active' end

-- It looks past the latest job, since a reset can revive an earlier one.
local function unfinished_job(digest)
  local ids = redis.call('ZREVRANGE', schedule_jobs(digest), '0', int(SCHEDULE_STEP - 1))
  if not ids[1] then return nil end
  for i, entry in ipairs(redis.call('HMGET', IDS, unpack(ids))) do
    local job = entry and not FINAL[select(2, read_entry(entry))] and scheduled_job(digest, ids[i])
    if job and not has_ended(job) then return job end
  end
end

-- Each step starts behind the unfinished jobs that the one before spared, so those hold up nothing.
local function trim_jobs(digest, keep, spared)
  local excess = redis.call('ZCARD', schedule_jobs(digest)) - keep
  if excess <= 0 then return end
  if spared >= excess then spared = 0 end
  local stop = math.min(spared + SCHEDULE_STEP, excess)
  for _, id in ipairs(redis.call('ZRANGE', schedule_jobs(digest), int(spared), int(stop - 1))) do
    local job = scheduled_job(digest, id)
    if job and has_ended(job) then
      remove(job)
      redis.call('ZREM', schedule_jobs(digest), id)
    elseif job then
      spared = spared + 1
    end
  end
  redis.call('HSET', schedule_key(digest), 'spared', int(stop == excess and 0 or spared))
end

-- Returns a verdict and the job that it is about.
local function add_scheduled_job(digest, id, due, max_types, is_full)
  local queue, token, no_metadata, overlap, keep, spared =
    unpack(redis.call('HMGET', schedule_key(digest), 'queue', 'token', 'no_metadata', 'overlap', 'keep', 'spared'))
  local earlier = overlap ~= '1' and unfinished_job(digest)
  if earlier then return 'overlap', earlier.id end
  local refusal = is_full and 'full' or queue_refusal({ queue = queue }, queue, max_types)
  if refusal then return refusal, id end

  local msg = redis.call('HGET', schedule_key(digest), 'msg')
  redis.call('HSETNX', TYPES, queue, text_field(msg, MSG.type))
  local job = create(queue, id, {
    msg = edited(msg, { [MSG.id] = id }), token = token, no_metadata = no_metadata == '1' and '1', due = due,
  })
  enqueue_last(job)
  redis.call('ZADD', schedule_jobs(digest), job.added, id)
  trim_jobs(digest, tonumber(keep), tonumber(spared or 0))
  return 'added', id
end
