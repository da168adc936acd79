--include drift

-- Returns for each queue with unfinished tasks that are not jobs: its name, their
-- number, and 1 if it is a job type's.

local queues = {}
for _, queue in ipairs(redis.call('SMEMBERS', QUEUES)) do
  local surplus = has_unfinished(queue) and unfinished_surplus(queue) or 0
  if surplus > 0 then queues[#queues + 1] = { queue, surplus, redis.call('HEXISTS', TYPES, queue) } end
end
return queues
