--include lookup

-- Says where jobs wait. For each that is New it returns its Asynq state, its queue,
-- 1 if that is paused, and its place in line (from 1) or the ms at which it is due.
--args: jobs wanted...
--each wanted: id text, spelling text

-- The jobs of a page mostly stand in a row, and a search of a long queue takes a millisecond.
local previous = 0

local function index_in(pending, job)
  for _, near in ipairs({ previous + 1, math.max(previous - 1, 0) }) do
    if redis.call('LINDEX', pending, int(near)) == job.id then return near end
  end
  return redis.call('LPOS', pending, job.id, 'RANK', from_nearer_end(job)) or 0
end

local function place_of(job)
  local list = queue_key(job.queue, job.state)
  if job.state == 'pending' then
    previous = index_in(list, job)
    return redis.call('LLEN', list) - previous
  elseif job.state == 'scheduled' or job.state == 'retry' then
    return math.floor((redis.call('ZSCORE', list, job.id) or 0) * 1000)
  end
  return 0
end

local places = {}
for wanted in args.jobs do
  local job = find(wanted.id, wanted.spelling)
  places[#places + 1] = job and not job.status
    and { job.state, job.queue, is_paused(job.queue) and 1 or 0, place_of(job) } or {}
end
return places
