--include keys clock

-- Keeps Asynq's set of queues short, since an unknown id is looked for in each of them.
-- An Asynq client adds a queue to that set only with its first task there, so a queue
-- that was taken out has to be watched for the tasks of a client that still runs.

local WATCHED_SECONDS, WATCHED_AT_ONCE = 90 * 86400, 500

local function has_tasks(queue)
  local keys = { 'pending', 'active', 'scheduled', 'retry', 'archived', 'completed', 'groups' }
  for i, part in ipairs(keys) do keys[i] = queue_key(queue, part) end
  return redis.call('EXISTS', unpack(keys)) > 0
end

local function unlist(queue)
  redis.call('DEL', queue_key(queue, 'processed'), queue_key(queue, 'failed'))
  if redis.call('SREM', QUEUES, queue) == 1 then redis.call('ZADD', UNLISTED, int(now_s()), queue) end
end

local function list_if_used(queue)
  if not has_tasks(queue) then return end
  redis.call('SADD', QUEUES, queue)
  redis.call('ZREM', UNLISTED, queue)
end

-- Looks at some of the unlisted queues, from a place on. Returns where to go on, or 0 at the end.
local function check_unlisted(from)
  local queues = redis.call('ZRANGE', UNLISTED, int(from), int(from + WATCHED_AT_ONCE - 1))
  for _, queue in ipairs(queues) do list_if_used(queue) end
  if #queues == WATCHED_AT_ONCE then return from + WATCHED_AT_ONCE end
  if queues[1] or from > 0 then redis.call('ZREMRANGEBYSCORE', UNLISTED, '-inf', int(now_s() - WATCHED_SECONDS)) end
  return 0
end
