--include counts clock

-- Returns, for each job type: its queue, its name, 1 if paused, the ms that the
-- next job has waited, the number of delayed jobs, and a count for each status.
--args: statuses text...

local queues = {}
local types = redis.call('HGETALL', TYPES)
for i = 1, #types, 2 do
  local queue, waited = types[i], 0
  local next_id = redis.call('LINDEX', queue_key(queue, 'pending'), '-1')
  if next_id then
    local times = redis.call('HMGET', task_key(queue, next_id), 'pending_since', 'updated')
    local since = times[1] and times[1] / 1000000 or tonumber(times[2] or now_ms())
    waited = math.max(math.floor(now_ms() - since), 0)
  end
  local row = { queue, types[i + 1], is_paused(queue) and 1 or 0, waited, count_delayed(queue) }
  for status in args.statuses do row[#row + 1] = redis.call('ZCARD', status_list(queue, status)) end
  queues[#queues + 1] = row
end
return queues
