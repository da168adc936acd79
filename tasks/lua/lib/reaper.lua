--include lookup runs

-- Recovers the jobs of workers that vanished. Nothing is reaped within one
-- lease of back_at, when the store came back, as workers could not renew before.

local STOCK_LEASE_MS = 30000

-- Returns whether more may have expired.
local function reap_expired(back_at, most)
  local tokens = redis.call('ZRANGEBYSCORE', LEASES, '-inf', int(now_ms()), 'LIMIT', '0', int(most))
  for _, token in ipairs(tokens) do
    local run = load_run(token)
    local grace_until = run and back_at + math.min(run.lease, LONGEST_SILENCE)
    if not run then
      redis.call('ZREM', LEASES, token)
    elseif grace_until > now_ms() then
      redis.call('ZADD', LEASES, int(grace_until), token)
    else
      close_run(run)
      local job = job_of(run)
      if job then lose(job) end
    end
  end
  return #tokens == most
end

-- After the clock has been set back, a dead worker's lease would last for that much longer.
local function shorten_leases()
  local runs = redis.call('HGETALL', RUNS)
  for i = 1, #runs, 2 do redis.call('ZADD', LEASES, 'XX', 'LT', int(now_ms() + read_run(runs[i], runs[i + 1]).lease), runs[i]) end
end

-- Likewise, a job that failed while the clock was ahead would wait that much longer for its retry.
local function shorten_retry_delays(queue)
  local retries = queue_key(queue, 'retry')
  local latest = redis.call('ZREVRANGE', retries, '0', '4999', 'WITHSCORES')
  for i = 1, #latest, 2 do
    local key = task_key(queue, latest[i])
    local ahead = tonumber(redis.call('HGET', key, 'failed') or 0) - now_ms()
    if ahead > 0 then
      redis.call('ZADD', retries, string.format('%.3f', latest[i + 1] - ahead / 1000), latest[i])
      redis.call('HSET', key, 'failed', int(now_ms()))
    end
  end
end

local function abandoned(job, back_at)
  if job.run then return not load_run(job.run) end
  local expiry = redis.call('ZSCORE', queue_key(job.queue, 'lease'), job.id)
  -- A stock Server's lease is on its own clock, so it gets Asynq's margin for skew.
  return not expiry or math.max(expiry * 1000, back_at) + STOCK_LEASE_MS < now_ms()
end

-- Recovers active jobs that no run of ours holds.
local function reap_abandoned(queue, back_at, most)
  local active = queue_key(queue, 'active')
  if redis.call('LLEN', active) <= tonumber(redis.call('HGET', SLOTS, queue .. '/') or 0) then return end
  for _, id in ipairs(redis.call('LRANGE', active, int(-most), '-1')) do
    local job = load_job(queue, id)
    if job and job.added and job.state == 'active' then
      reconcile(job)
      if job.state == 'active' and abandoned(job, back_at) then lose(job) end
    end
  end
end
