--include keys clock

-- Returns the records of the live worker daemons, and the names of the paused machines.

local live = {}
for _, stored in ipairs(redis.call('HVALS', WORKERS)) do
  local expiry, record_at = string.match(stored, '^(%d+)/()')
  if tonumber(expiry) >= now_s() then live[#live + 1] = string.sub(stored, record_at) end
end
return { live, redis.call('HVALS', PAUSED) }
