--include keys

-- Publishes worker settings.
--args: version text, data text, replace flag

if args.replace or redis.call('EXISTS', SETTINGS) == 0 then
  redis.call('HSET', SETTINGS, 'version', args.version, 'data', args.data)
  redis.call('PUBLISH', NOTICE_CHANNEL, 'orders')
end
return 1
