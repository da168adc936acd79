--include schedules

-- Stores a gateway's version of a schedule. Returns its next firing, or why it was not stored.
--args: digest text, gateway_started digits, timing text, next digits
--   fields text...   further names and values of its hash

local key = schedule_key(args.digest)
if not may_define(args.digest, args.gateway_started) then return 'taken' end
local timing, next_firing, settled = unpack(redis.call('HMGET', key, 'timing', 'next', 'settled'))
-- A firing that is due stays due, whatever the new timing.
if not next_firing or timing ~= args.timing and tonumber(next_firing) > now_ms() then
  -- Another gateway has fired since this one read the clock, unless that firing is far ahead of it.
  settled = tonumber(settled or 0)
  if tonumber(args.next) <= settled and settled <= now_ms() + LIVE_MS then return 'vacant' end
  next_firing = args.next
end
redis.call('HSET', key, 'author', args.gateway_started, 'timing', args.timing, 'next', next_firing, unpack(args.fields))
keep_live(args.digest)
return next_firing
