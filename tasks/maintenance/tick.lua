--include reaper drift listing

-- One pass of maintenance. Every process sends it, and the first in each interval does the work.
-- Returns the ms until more is due (0 for none known), 1 if the index needs a
-- sweep, two lists, of our queues and of others, with pairs of a queue and how
-- many plain tasks it may hold, the splits to reconcile, and pairs of a step that failed
-- and its error. Returns 'replaced' if the store is not the one that the caller knows.
--args: interval_ms number, created digits   created is when the store was first used

local MOST, TICKS_PER_AUDIT = 100, 15

local interval = args.interval_ms
local clocks = redis.call('HMGET', STATE, 'tick_next', 'tick_late', 'back_at', 'audited', 'created', 'unlisted_from', 'added')
if (clocks[5] or '0') ~= args.created then return { 'replaced' } end
local next_at, late_at = tonumber(clocks[1] or 0), tonumber(clocks[2] or 0)
local back_at, audited = tonumber(clocks[3] or 0), tonumber(clocks[4] or 0)
-- A time far ahead is from a slower caller, or from before the clock was set back.
if now_ms() < next_at and next_at <= now_ms() + interval then return { 0, 0 } end
local was_clock_ahead = back_at > now_ms()
if now_ms() > late_at or was_clock_ahead then back_at = now_ms() end
-- Added times only rise, so new jobs would show the wrong clock's time until the right one had caught up.
if tonumber(clocks[7] or 0) > now_us() + 60e6 then redis.call('HDEL', STATE, 'added') end
local audit = math.abs(now_ms() - audited) >= TICKS_PER_AUDIT * interval

local due_at, needs_sweep, ours, others, budget = math.huge, 0, {}, {}, 2 * MOST

local failures = {}

-- Runs a step so that its failure, such as a key of the wrong type, stops no other.
local function attempt(name, step, argument)
  local ok, failure = pcall(step, argument)
  if ok then return end
  local text = type(failure) == 'table' and failure.err or tostring(failure)
  -- The caller then sends the script again, in a form that a full Redis accepts.
  if string.find(text, 'OOM ', 1, true) then error(text) end
  failures[#failures + 1] = name
  failures[#failures + 1] = text
end

local function forward(queue, state)
  local list = queue_key(queue, state)
  local waiting = redis.call('ZRANGE', list, '0', int(MOST), 'WITHSCORES')
  for i = 1, #waiting, 2 do
    local at = waiting[i + 1] * 1000
    if at > now_ms() or i > 2 * MOST or budget <= 0 then
      due_at = math.min(due_at, at)
      return
    end
    budget = budget - 1
    local job = load_job(queue, waiting[i])
    local group = job and on_demand(job, 'group')
    if group and group ~= '' then
      -- A grouped task waits for a stock Server to aggregate it.
      redis.call('HSET', job.key, 'state', 'aggregating')
      redis.call('ZADD', queue_key(queue, 'g:' .. group), int(now_s()), job.id)
    elseif job and job.added and state == 'retry' then
      budget = budget + 1 - enqueue_by_age(job)
    elseif job then
      enqueue_last(job)
    end
    -- Last, so that a failure above leaves the job where it was.
    redis.call('ZREM', list, waiting[i])
  end
end

local function expire_completed(queue)
  local ids = redis.call('ZRANGEBYSCORE', queue_key(queue, 'completed'), '-inf', int(now_s()), 'LIMIT', '0', int(MOST))
  local removed = 0
  for _, id in ipairs(ids) do
    local job = budget > 0 and load_job(queue, id)
    if job and job.added then
      remove(job)
      removed, budget = removed + 1, budget - 1
    end
  end
  return removed == MOST or budget <= 0
end

local function report_surplus(surplus, queue, count)
  -- Between audits, only a change is worth another look.
  if should_report(queue, count) or (audit and count > 0) then
    surplus[#surplus + 1] = queue
    surplus[#surplus + 1] = int(count)
  end
end

local function report_deficit(name, count)
  if should_report(name, count) then needs_sweep = 1 end
end

local audit_unfinished = false

local function audit_queue(queue, busy)
  if expire_completed(queue) then audit_unfinished = true end
  local deficit, finished = finished_deficit(queue)
  report_deficit('finished/' .. queue, deficit)
  -- A type without jobs or workers stops counting toward the limit.
  if not busy and finished == 0 and tonumber(redis.call('ZSCORE', NAMED, queue) or 0) < now_ms() then
    redis.call('HDEL', TYPES, queue)
    if not has_tasks(queue) and not is_paused(queue) then unlist(queue) end
  end
end

-- On an idle store this one question saves all the others.
local queues, signs_of_use = redis.call('HKEYS', TYPES), { LEASES, SPLITS, DRIFT }
for i = 1, math.min(#queues, MOST) do with_unfinished(signs_of_use, queues[i]) end
local in_use = #queues > MOST or redis.call('EXISTS', unpack(signs_of_use)) > 0
if not in_use then reported = {} end

local function recover_lost_runs()
  if reap_expired(back_at, MOST / 2) then due_at = now_ms() end
end

local function maintain_queue(queue)
  local busy = in_use and has_unfinished(queue)
  if busy then
    if was_clock_ahead then shorten_retry_delays(queue) end
    forward(queue, 'scheduled')
    forward(queue, 'retry')
    reap_abandoned(queue, back_at, MOST)
  end
  local count = busy and unfinished_surplus(queue) or 0
  report_surplus(ours, queue, count)
  report_deficit('unfinished/' .. queue, -count)
  if audit then audit_queue(queue, busy) end
end

local function count_other_queue(queue)
  report_surplus(others, queue, has_unfinished(queue) and count_unfinished(queue) or 0)
end

if was_clock_ahead then attempt('shorten leases', shorten_leases) end
if in_use then attempt('recover lost runs', recover_lost_runs) end
local is_ours = {}
for _, queue in ipairs(queues) do
  is_ours[queue] = true
  attempt('queue ' .. queue, maintain_queue, queue)
end
local unlisted_from = tonumber(clocks[6] or 0)
if audit or unlisted_from > 0 then unlisted_from = check_unlisted(unlisted_from) end
local is_default_listed = false
for _, queue in ipairs(redis.call('SMEMBERS', QUEUES)) do
  is_default_listed = is_default_listed or queue == 'default'
  if not is_ours[queue] then attempt('queue ' .. queue, count_other_queue, queue) end
end
-- Any Asynq tool may have unlisted it.
if not is_default_listed then list_if_used('default') end

if audit_unfinished then due_at = now_ms() elseif audit then audited = now_ms() end
redis.call('HSET', STATE, 'tick_next', int(math.min(due_at, now_ms() + interval / 2)),
  'tick_late', int(now_ms() + 2.5 * interval), 'back_at', int(back_at), 'audited', int(audited), 'unlisted_from', int(unlisted_from))
local wait = due_at == math.huge and 0 or math.min(math.max(math.ceil(due_at - now_ms()), 1), interval)
return { wait, needs_sweep, ours, others, in_use and redis.call('HKEYS', SPLITS) or {}, failures }
