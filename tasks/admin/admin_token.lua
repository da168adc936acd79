--include keys

-- Returns the admin token, after storing the given one if there is none. '' only reads.
--args: token text, replace flag

if args.token ~= '' and (args.replace or redis.call('EXISTS', ADMIN) == 0) then redis.call('SET', ADMIN, args.token) end
return redis.call('GET', ADMIN) or ''
