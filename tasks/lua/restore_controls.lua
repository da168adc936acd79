--include keys clock

-- Pauses queues and schedules, and stores the next firing of each schedule that has none.
-- ARGV: the number of queues, the queues, then for each schedule: digest, definition,
--       1 if paused, timing, next firing (0 for none)

local last_queue = 1 + tonumber(ARGV[1])
for at = 2, last_queue do
  redis.call('SETNX', queue_key(ARGV[at], 'paused'), int(now_s()))
  redis.call('SADD', QUEUES, ARGV[at])
end
for at = last_queue + 1, #ARGV, 5 do
  local digest, definition, paused, timing, next_firing = unpack(ARGV, at, at + 4)
  local key = schedule_key(digest)
  redis.call('ZADD', SCHEDULES, 'NX', '0', digest)
  redis.call('HSETNX', key, 'definition', definition)
  if paused == '1' then redis.call('HSET', key, 'paused', '1') end
  if next_firing ~= '0' and redis.call('HSETNX', key, 'next', next_firing) == 1 then redis.call('HSET', key, 'timing', timing) end
end
return 'ok'
