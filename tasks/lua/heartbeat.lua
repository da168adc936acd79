--include keys clock

-- Publishes a worker daemon's records, ours and Asynq's. Returns 1 if its machine
-- is paused, the version of the published settings, and the settings if the
-- daemon has another version.
-- ARGV: daemon id, seconds that the records last (0 removes them), our record,
--       machine digest, the daemon's settings version, Asynq's name for the
--       server, its server record, then pairs of task id and worker record

local id, seconds = ARGV[1], tonumber(ARGV[2])
local server, workers = 'asynq:servers:{' .. ARGV[6] .. '}', 'asynq:workers:{' .. ARGV[6] .. '}'

if seconds == 0 then
  redis.call('HDEL', WORKERS, id)
  redis.call('DEL', server, workers)
  redis.call('ZREM', 'asynq:servers', server)
  redis.call('ZREM', 'asynq:workers', workers)
else
  local expiry = int(now_s() + seconds)
  if redis.call('HSET', WORKERS, id, expiry .. '/' .. ARGV[3]) == 1 then
    -- Each newcomer clears away the daemons that died.
    local records = redis.call('HGETALL', WORKERS)
    for i = 1, #records, 2 do
      if tonumber(string.match(records[i + 1], '^%d+')) < now_s() then redis.call('HDEL', WORKERS, records[i]) end
    end
    redis.call('ZREMRANGEBYSCORE', 'asynq:servers', '-inf', int(now_s() - 1))
    redis.call('ZREMRANGEBYSCORE', 'asynq:workers', '-inf', int(now_s() - 1))
  end
  -- The server record counts the jobs, so it tells whether an idle daemon had any before.
  local before = redis.call('SET', server, ARGV[7], 'EX', ARGV[2], 'GET')
  if #ARGV > 7 or before ~= ARGV[7] then redis.call('DEL', workers) end
  redis.call('ZADD', 'asynq:servers', expiry, server)
  if #ARGV > 7 then
    for at = 8, #ARGV, 2 do redis.call('HSET', workers, ARGV[at], ARGV[at + 1]) end
    redis.call('EXPIRE', workers, ARGV[2])
    redis.call('ZADD', 'asynq:workers', expiry, workers)
  end
end

local version = redis.call('HGET', SETTINGS, 'version') or ''
return { redis.call('HEXISTS', PAUSED, ARGV[4]), version, version ~= ARGV[5] and redis.call('HGET', SETTINGS, 'data') }
