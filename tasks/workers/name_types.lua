--include keys clock

-- Records job types that worker settings name.
--args: lasts_ms number, types named...
--each named: queue text, type text

redis.call('ZREMRANGEBYSCORE', NAMED, '-inf', int(now_ms()))
for named in args.types do
  redis.call('HSETNX', TYPES, named.queue, named.type)
  if redis.call('ZADD', NAMED, int(now_ms() + args.lasts_ms), named.queue) == 1 then
    -- Tasks that were left alone may belong to this type.
    redis.call('DEL', DRIFT)
  end
end
return 1
