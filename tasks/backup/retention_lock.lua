--include keys clock

-- Takes, renews or ends the lock on removing old jobs. Returns Redis's time in ms,
-- or 0 if the lock is another's.
--args: holder text, lease_ms digits   0 ends it

local holder = redis.call('GET', RETENTION)
if holder and holder ~= args.holder then return { 0 } end
-- A Redis that is full lets a script write on once it has deleted, and retention is what frees memory.
redis.call('DEL', RETENTION)
if args.lease_ms ~= '0' then redis.call('SET', RETENTION, args.holder, 'PX', args.lease_ms) end
return { now_ms() }
