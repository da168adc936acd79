--include schedules

-- Brings forward a next firing that was set while the clock was ahead. Returns the next firing.
-- ARGV: digest, version, the next firing as the caller read it, the right one

local key = schedule_key(ARGV[1])
local version, next_firing = unpack(redis.call('HMGET', key, 'version', 'next'))
if version ~= ARGV[2] or next_firing ~= ARGV[3] then return ARGV[3] end
redis.call('HSET', key, 'next', ARGV[4])
return ARGV[4]
