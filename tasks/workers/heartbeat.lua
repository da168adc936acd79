--include keys clock

-- Publishes a worker daemon's records, ours and Asynq's. Returns 1 if its machine
-- is paused, the version of the published settings, and the settings if the
-- daemon has another version.
--args: id text, seconds number, record text   the records last so long; 0 removes them
--   machine text, settings_version text, server_name text, server_info text, has_jobs flag, jobs job...
--each job: id text, worker_info text

local server, workers = 'asynq:servers:{' .. args.server_name .. '}', 'asynq:workers:{' .. args.server_name .. '}'

if args.seconds == 0 then
  redis.call('HDEL', WORKERS, args.id)
  redis.call('DEL', server, workers)
  redis.call('ZREM', 'asynq:servers', server)
  redis.call('ZREM', 'asynq:workers', workers)
else
  local expiry = int(now_s() + args.seconds)
  if redis.call('HSET', WORKERS, args.id, expiry .. '/' .. args.record) == 1 then
    -- Each newcomer clears away the daemons that died.
    local records = redis.call('HGETALL', WORKERS)
    for i = 1, #records, 2 do
      if tonumber(string.match(records[i + 1], '^%d+')) < now_s() then redis.call('HDEL', WORKERS, records[i]) end
    end
    redis.call('ZREMRANGEBYSCORE', 'asynq:servers', '-inf', int(now_s() - 1))
    redis.call('ZREMRANGEBYSCORE', 'asynq:workers', '-inf', int(now_s() - 1))
  end
  -- The server record counts the jobs, so it tells whether an idle daemon had any before.
  local before = redis.call('SET', server, args.server_info, 'EX', int(args.seconds), 'GET')
  if args.has_jobs or before ~= args.server_info then redis.call('DEL', workers) end
  redis.call('ZADD', 'asynq:servers', expiry, server)
  if args.has_jobs then
    for job in args.jobs do redis.call('HSET', workers, job.id, job.worker_info) end
    redis.call('EXPIRE', workers, int(args.seconds))
    redis.call('ZADD', 'asynq:workers', expiry, workers)
  end
end

local version = redis.call('HGET', SETTINGS, 'version') or ''
return { redis.call('HEXISTS', PAUSED, args.machine), version, version ~= args.settings_version and redis.call('HGET', SETTINGS, 'data') }
