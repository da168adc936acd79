--include schedules

-- Pauses or resumes a schedule.
--args: digest text, paused flag

if not is_live(args.digest) then return { 'missing' } end
local key = schedule_key(args.digest)
if args.paused then redis.call('HSET', key, 'paused', '1') else redis.call('HDEL', key, 'paused') end
return { 'ok' }
