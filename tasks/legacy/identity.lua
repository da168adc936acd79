--include cutover_keys

-- Returns the store's identity, which is the proposed one if it had none.
--args: proposed text

if redis.call('EXISTS', IDENTITY) == 0 then redis.call('SET', IDENTITY, args.proposed) end
return redis.call('GET', IDENTITY)
