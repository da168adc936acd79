--include schedules

-- A gateway's heartbeat for the schedules that are stored as it has them. Returns the time
-- in microseconds, and for each schedule its next firing, 'vacant' or 'taken', and its last one.
--args: gateway_started digits, schedules schedule...   0 means that it starts now
--each schedule: digest text, version text

local started, states = args.gateway_started == '0' and int(now_us()) or args.gateway_started, {}
for schedule in args.schedules do
  local digest = schedule.digest
  local version, author, next_firing, settled =
    unpack(redis.call('HMGET', schedule_key(digest), 'version', 'author', 'next', 'settled'))
  if version == schedule.version then
    keep_live(digest)
    if tonumber(started) > tonumber(author) then redis.call('HSET', schedule_key(digest), 'author', started) end
    states[#states + 1] = { next_firing, settled }
  else
    states[#states + 1] = { may_define(digest, started) and 'vacant' or 'taken' }
  end
end
return { int(now_us()), states }
