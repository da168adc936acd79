--include keys

-- Returns the published worker settings, after publishing new ones if there are any.
--args: version text, data text, replace flag   without a version it only reads

if args.version ~= '' and (args.replace or redis.call('EXISTS', SETTINGS) == 0) then
  redis.call('HSET', SETTINGS, 'version', args.version, 'data', args.data)
  redis.call('PUBLISH', NOTICE_CHANNEL, 'orders')
end
return redis.call('HGET', SETTINGS, 'data') or ''
