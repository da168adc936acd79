--include schedules

-- Vouches for the schedules that are stored as a gateway has them. Returns the time
-- in microseconds, and for each schedule its next firing, 'vacant' or 'taken', and its last one.
-- ARGV: when the gateway started (0 for now), then for each schedule: digest, version

local started, standings = ARGV[1] == '0' and int(now_us()) or ARGV[1], {}
for at = 2, #ARGV, 2 do
  local digest = ARGV[at]
  local version, author, next_firing, settled =
    unpack(redis.call('HMGET', schedule_key(digest), 'version', 'author', 'next', 'settled'))
  if version == ARGV[at + 1] then
    vouch_for(digest)
    if tonumber(started) > tonumber(author) then redis.call('HSET', schedule_key(digest), 'author', started) end
    standings[#standings + 1] = { next_firing, settled }
  else
    standings[#standings + 1] = { may_define(digest, started) and 'vacant' or 'taken' }
  end
end
return { int(now_us()), standings }
