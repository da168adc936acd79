--include keys

-- Returns 1 if a machine is paused, and the published worker settings.
--args: machine text

return { redis.call('HEXISTS', PAUSED, args.machine), redis.call('HGET', SETTINGS, 'data') or '' }
