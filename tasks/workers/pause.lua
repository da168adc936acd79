--include keys

-- Pauses or resumes a machine.
--args: machine text, name text, paused flag

if args.paused then redis.call('HSET', PAUSED, args.machine, args.name) else redis.call('HDEL', PAUSED, args.machine) end
return redis.call('PUBLISH', NOTICE_CHANNEL, 'orders')
