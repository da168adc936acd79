--include firing

-- Settles a firing that is due. Moving on to the next one in the same script is what
-- makes one job of it, however many gateways try. Returns a verdict and a job's id.
--args: digest text, version text, due digits, next digits, is_late flag, id text, max_types number, store_full flag

local key, due = schedule_key(args.digest), args.due
local version, next_firing, paused = unpack(redis.call('HMGET', key, 'version', 'next', 'paused'))
if version ~= args.version or next_firing ~= due then return { 'settled' } end

local verdict, id = paused and 'paused' or 'late', ''
if not paused and not args.is_late then verdict, id = add_scheduled_job(args.digest, args.id, due, args.max_types, args.store_full) end
if verdict == 'too many types' or verdict == 'full' then return { verdict } end
if verdict == 'overlap' or verdict == 'late' then
  redis.call('HINCRBY', key, 'skipped', '1')
  redis.call('HSET', key, 'skipped_at', due)
end
redis.call('HSET', key, 'next', args.next, 'settled', due)
return { verdict, id }
