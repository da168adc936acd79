--include record

-- Moves jobs among the lists and sets of an Asynq queue.

local FOREVER = 100 * 365 * 86400

-- Jobs run in the order of their ranks: by age, but parts before all others.
local function rank(added, part) return added - (part and 4e15 or 0) end

-- The rank of the job at a place in a queue, if one is there. Place 1, the next
-- to run, is the list's right end.
local function rank_at(queue, place)
  local id = redis.call('LINDEX', queue_key(queue, 'pending'), int(-place))
  local fields = id and redis.call('HMGET', task_key(queue, id), 'added', 'part')
  return fields and fields[1] and rank(fields[1], fields[2])
end

local function goes_before(job, place)
  local other = rank_at(job.queue, place)
  return not other or rank(job.added, job.part) < other
end

-- The direction in which a search of the queue meets a waiting job sooner.
--seldom
local function from_nearer_end(job)
  local length = redis.call('LLEN', queue_key(job.queue, 'pending'))
  return goes_before(job, math.ceil(length / 2)) and '-1' or '1'
end

-- Takes a job out of whatever holds it in its present state.
local function take_out(job)
  local list = queue_key(job.queue, job.state)
  if job.state == 'pending' then
    redis.call('LREM', list, from_nearer_end(job), job.id)
  elseif job.state == 'active' then
    redis.call('LREM', list, '1', job.id)
    redis.call('ZREM', queue_key(job.queue, 'lease'), job.id)
  elseif job.state == 'aggregating' then
    local name = on_demand(job, 'group')
    local group = queue_key(job.queue, 'g:' .. name)
    redis.call('ZREM', group, job.id)
    if redis.call('EXISTS', group) == 0 then redis.call('SREM', queue_key(job.queue, 'groups'), name) end
  else
    redis.call('ZREM', list, job.id)
  end
end

local function mark_pending(job)
  job.state = 'pending'
  redis.call('HSET', job.key, 'state', 'pending', 'pending_since', int(now_us()) .. '000')
  redis.call('SADD', QUEUES, job.queue)
end

local function enqueue_last(job)
  redis.call('LPUSH', queue_key(job.queue, 'pending'), job.id)
  mark_pending(job)
end

-- Puts a job behind the one at a place. LINSERT searches from the far end, so near
-- the front the jobs ahead are pushed again. Returns the work, in ids searched.
local function insert_behind(pending, place, length, id)
  if place > 300 or length < 2000 then
    redis.call('LINSERT', pending, 'BEFORE', redis.call('LINDEX', pending, int(-place)), id)
    return length - place
  end
  local ahead = redis.call('LRANGE', pending, int(-place), '-1')
  redis.call('LTRIM', pending, '0', int(-place - 1))
  redis.call('RPUSH', pending, id, unpack(ahead))
  return 10 * place
end

-- Puts a job where its age belongs, and returns how many ordinary steps that cost.
local function enqueue_by_age(job)
  local pending = queue_key(job.queue, 'pending')
  local length, searched = redis.call('LLEN', pending), 0
  if length == 0 or goes_before(job, 1) then
    redis.call('RPUSH', pending, job.id)
  elseif not goes_before(job, length) then
    redis.call('LPUSH', pending, job.id)
  else
    local behind, ahead = 1, length
    while ahead - behind > 1 do
      local middle = math.floor((behind + ahead) / 2)
      if goes_before(job, middle) then ahead = middle else behind = middle end
    end
    searched = insert_behind(pending, behind, length, job.id)
  end
  mark_pending(job)
  return 1 + math.floor(searched / 2000)
end

-- Puts a job in one of the sorted sets, which Asynq scores in seconds.
local function park(job, state, seconds)
  job.state = state
  redis.call('HSET', job.key, 'state', state)
  redis.call('ZADD', queue_key(job.queue, state), string.format('%.3f', seconds), job.id)
  redis.call('SADD', QUEUES, job.queue)
end

-- A fleet job waits for its parts among the scheduled tasks, where no consumer takes it.
local function park_for_parts(job) park(job, 'scheduled', now_s() + FOREVER) end

local function archive(job)
  park(job, 'archived', now_ms() / 1000 + FOREVER)
  local archived = queue_key(job.queue, 'archived')
  if redis.call('ZCARD', archived) <= ARCHIVE_SHOWN then return end
  local ours = int(now_s() + FOREVER / 2)
  if redis.call('ZCOUNT', archived, ours, '+inf') > ARCHIVE_SHOWN then
    redis.call('ZREM', archived, unpack(redis.call('ZRANGEBYSCORE', archived, ours, '+inf', 'LIMIT', '0', '100')))
  end
end

-- Whether a task of the same id is in the way in another queue.
local function blocked_in(job, queue)
  return queue ~= job.queue and redis.call('EXISTS', task_key(queue, job.id)) == 1
end

-- Moves the hash of a job that has been taken out. Update the job afterwards.
local function move_to(job, queue)
  if queue == job.queue then return end
  local key = task_key(queue, job.id)
  redis.call('RENAME', job.key, key)
  job.queue, job.key = queue, key
  local msg = message(job)
  redis.call('HSET', key, 'msg', edited(msg, { [MSG.queue] = queue }))
  redis.call('HSETNX', TYPES, queue, text_field(msg, MSG.type))
end

local function release_unique_lock(job)
  if job.unique_key and redis.call('GET', job.unique_key) == job.id then redis.call('DEL', job.unique_key) end
end

local function remove(job)
  take_out(job)
  release_unique_lock(job)
  if job.entry and not shadowed(job) then forget(job.id, job.entry) end
  redis.call('DEL', job.key)
end
