--include keys clock

-- Returns the store's format, 1 if a process has accepted data loss, and when the store
-- was first used. Without arguments it only reads them.
-- ARGV: the format for an empty store, 1 to accept data loss

if ARGV[1] then
  redis.call('HSETNX', STATE, 'format', ARGV[1])
  redis.call('HSETNX', STATE, 'created', int(now_us()))
  if ARGV[2] == '1' then redis.call('HSET', STATE, 'accept_data_loss', '1') end
end
return redis.call('HMGET', STATE, 'format', 'accept_data_loss', 'created')
