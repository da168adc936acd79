--include lookup

-- A schedule goes by the digest of its name. Its hash holds:
--
--   definition, version         JSON for readers, and its digest
--   author                      when the newest gateway with this version started, in microseconds
--   timing                      its cron and zone
--   queue, token, msg, no_metadata, overlap, keep    what a firing needs
--   next, settled               the next firing and the one before, in milliseconds
--   paused, skipped, skipped_at, spared
--
-- Each of its jobs has the field due, unless somebody asked for it.

-- The most jobs of a schedule that one step looks at.
local SCHEDULE_STEP = 100

-- Three of a gateway's heartbeats.
local LIVE_MS = 15000

local function keep_live(digest) redis.call('ZADD', SCHEDULES, int(now_ms() + LIVE_MS), digest) end

local function is_live(digest) return tonumber(redis.call('ZSCORE', SCHEDULES, digest) or 0) > now_ms() end

-- Of gateways that differ on a schedule, the one that started last has its way for as long as it lives.
local function may_define(digest, started)
  return not is_live(digest) or tonumber(started) >= tonumber(redis.call('HGET', schedule_key(digest), 'author') or 0)
end

-- Returns one of a schedule's jobs, or drops its id if it has been deleted.
local function scheduled_job(digest, id)
  local job = find_indexed(id)
  if not job then redis.call('ZREM', schedule_jobs(digest), id) end
  return job
end

-- Lists jobs from a bound backwards, each as its id, due time and latest run.
-- If there are more, it also returns the added time of the last that it looked at.
local function list_firings(digest, bound, most)
  local looked_at = most + SCHEDULE_STEP
  local entries = redis.call('ZREVRANGEBYSCORE', schedule_jobs(digest), bound, '-inf', 'WITHSCORES', 'LIMIT', '0', int(looked_at + 1))
  local firings = {}
  for at = 1, #entries, 2 do
    if #firings == most or at > 2 * looked_at then return firings, int(tonumber(entries[at - 1])) end
    local job = scheduled_job(digest, entries[at])
    if job then
      local fields = redis.call('HMGET', job.key, 'due', 'run:' .. (job.runs or '0'))
      firings[#firings + 1] = { job.id, fields[1] or '', fields[2] or '' }
    end
  end
  return firings, ''
end
