--include transitions cutover_keys once

-- Stores jobs with their past, and leaves alone those whose ids are in use. It
-- stops early when it has done enough for one call. Returns a letter for each job
-- dealt with: r, restored; p, present; c and d, a row of a job that has changed or is
-- deleted; t, too many types; l, its staged hash is lost.
--args: max_types number, dry_run flag, jobs saved...
--each saved: id text, queue text, type text, status text, percent digits, token text, machine text
--   added_us digits, state text, due digits, unique_key text, unique_ms digits
--   from_table flag, row_version text, row_updated digits, even_if_deleted flag
--   hash text...   its names and values, unless they are staged
--   staged optional, staged_fields number   the key of a hash that is written already, and its size

-- LINSERT walks a queue from its back, so only a short queue is searched whole. In
-- a longer one, a job finds its exact place at the back or among the first few.
local SHORT_QUEUE, FRONT, MOST_STEPS = 100000, 300, 60

local steps, stored, known_types, events, entries, additions, rows = 0, {}, {}, {}, {}, {}, {}

local function append(list, first, second)
  list[#list + 1] = first
  list[#list + 1] = second
end

-- Each sorted set gets its new ids in one command, since a call costs more than its arguments.
local function add_to(set, score, id)
  additions[set] = additions[set] or {}
  append(additions[set], score, id)
end

local function enqueue(job)
  local pending = queue_key(job.queue, 'pending')
  local length = redis.call('LLEN', pending)
  if length <= SHORT_QUEUE or goes_before(job, FRONT) then
    steps = steps + enqueue_by_age(job)
  elseif goes_before(job, math.floor(length / 2)) then
    steps = steps + 2
    insert_behind(pending, FRONT, length, job.id)
    mark_pending(job)
  else
    enqueue_last(job)
  end
end

local function verdict_on(job, saved)
  job.entry = redis.call('HGET', IDS, job.id)
  if stored[job.id] or redis.call('EXISTS', job.key) == 1 or shadowed(job) then return 'p' end
  if saved.from_table then
    local outdated, is_gone = outdated_until(job.id, '')
    job.row_mark = outdated and tonumber(outdated) > tonumber(saved.row_updated) and outdated or saved.row_updated
    if saved.row_version ~= '' then outdated = outdated_until(job.id, saved.row_version) end
    if is_gone and not saved.even_if_deleted then return 'd' end
    if not is_gone and outdated and tonumber(saved.row_updated) <= tonumber(outdated) then return 'c' end
  end
  if not known_types[job.queue] and queue_refusal({ queue = job.queue }, job.queue, args.max_types) then return 't' end
  if saved.staged and redis.call('HLEN', saved.staged) ~= saved.staged_fields then return 'l' end
  return 'r'
end

local function store(job, saved)
  if saved.staged then
    redis.call('RENAME', saved.staged, job.key)
    redis.call('PERSIST', job.key)
  else
    redis.call('HSET', job.key, unpack(saved.hash))
  end
  if not known_types[job.queue] then
    known_types[job.queue] = true
    redis.call('HSETNX', TYPES, job.queue, saved.type)
    redis.call('SADD', QUEUES, job.queue)
  end
  if job.state == 'pending' then
    enqueue(job)
  elseif job.state == 'archived' then
    archive(job)
  else
    add_to(queue_key(job.queue, job.state), saved.due, job.id)
  end
  -- Once it is deleted here, its row must neither show nor come in again.
  if saved.from_table then
    append(rows, job.id, job.row_mark .. GONE)
    if saved.row_version ~= '' then outdate_row(job.id, saved.row_version, saved.row_updated) end
  end
  if saved.unique_key ~= '' then redis.call('SET', saved.unique_key, job.id, 'NX', 'PX', saved.unique_ms) end
  -- An entry that is left is that of a deleted job with the same id.
  if job.entry then reindex(job.id, job.entry, nil) end
  stored[job.id] = true
  local schedule = on_demand(job, 'schedule')
  if schedule then add_to(schedule_jobs(schedule), job.added, job.id) end
  local entry = index_entry(job)
  for _, list in ipairs(entry_lists(entry)) do
    if list then add_to(list, job.added, job.id) end
  end
  append(entries, job.id, entry)
  append(events, job.id, event(job.status, saved.percent, job.queue))
end

return once(function()
  local verdicts = {}
  for saved in args.jobs do
    if steps >= MOST_STEPS then break end
    local job = {
      id = saved.id, queue = saved.queue, key = task_key(saved.queue, saved.id), state = saved.state,
      status = saved.status, token = saved.token, machine = saved.machine, added = saved.added_us,
    }
    local verdict = verdict_on(job, saved)
    if verdict == 'r' and not args.dry_run then
      store(job, saved)
    elseif saved.staged then
      redis.call('UNLINK', saved.staged)
    end
    verdicts[#verdicts + 1] = verdict
  end
  for set, members in pairs(additions) do redis.call('ZADD', set, unpack(members)) end
  if rows[1] then redis.call('HSET', OLD_ROWS, unpack(rows)) end
  if entries[1] then
    redis.call('HSET', IDS, unpack(entries))
    publish_events(unpack(events))
  end
  return { 'ok', table.concat(verdicts) }
end)
