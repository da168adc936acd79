--include schedules

-- Brings forward a next firing that was set while the clock was ahead. Returns the next firing.
--args: digest text, version text, seen_next digits, right_next digits

local key = schedule_key(args.digest)
local version, next_firing = unpack(redis.call('HMGET', key, 'version', 'next'))
if version ~= args.version or next_firing ~= args.seen_next then return args.seen_next end
redis.call('HSET', key, 'next', args.right_next)
return args.right_next
