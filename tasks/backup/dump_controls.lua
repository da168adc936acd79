--include keys

-- Returns the paused queues, the paused machines, and for each schedule its
-- definition, pause, timing and next firing.

local queues, schedules = {}, {}
for _, queue in ipairs(redis.call('SMEMBERS', QUEUES)) do
  if is_paused(queue) then queues[#queues + 1] = queue end
end
for _, digest in ipairs(redis.call('ZRANGE', SCHEDULES, '0', '-1')) do
  local fields = redis.call('HMGET', schedule_key(digest), 'definition', 'paused', 'timing', 'next')
  if fields[1] then schedules[#schedules + 1] = fields end
end
return { queues, redis.call('HVALS', PAUSED), schedules }
