--include schedules

-- Stores a gateway's version of a schedule. Returns its next firing, or why it was not stored.
-- ARGV: digest, when the gateway started, timing, the next firing by that timing, then fields and values

local digest, key = ARGV[1], schedule_key(ARGV[1])
if not may_define(digest, ARGV[2]) then return 'taken' end
local timing, next_firing, settled = unpack(redis.call('HMGET', key, 'timing', 'next', 'settled'))
-- A firing that is due stays due, whatever the new timing.
if not next_firing or timing ~= ARGV[3] and tonumber(next_firing) > now_ms() then
  -- Another gateway has fired since this one read the clock, unless that firing is far ahead of it.
  settled = tonumber(settled or 0)
  if tonumber(ARGV[4]) <= settled and settled <= now_ms() + VOUCHED_MS then return 'vacant' end
  next_firing = ARGV[4]
end
redis.call('HSET', key, 'author', ARGV[2], 'timing', ARGV[3], 'next', next_firing, unpack(ARGV, 5))
vouch_for(digest)
return next_firing
