--include keys clock

-- Returns the store's format, 1 if a process has accepted data loss, and when the store
-- was first used. An empty store takes the format; with 0 it only reads.
--args: format digits, accept_data_loss flag

if args.format ~= '0' then
  redis.call('HSETNX', STATE, 'format', args.format)
  redis.call('HSETNX', STATE, 'created', int(now_us()))
  if args.accept_data_loss then redis.call('HSET', STATE, 'accept_data_loss', '1') end
end
return redis.call('HMGET', STATE, 'format', 'accept_data_loss', 'created')
