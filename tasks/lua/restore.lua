--include transitions cutover_keys once

-- Stores jobs with their past, and leaves alone those whose ids are in use. It
-- stops early when it has done enough for one call. Returns a letter for each job
-- dealt with: r, restored; p, present; c and d, a row of a job that has changed or is
-- deleted; t, too many types; l, its staged hash is lost.
-- ARGV: the two of once; max types; 1 to store nothing; then for each job its FACTS,
--       and its hash's names and values unless they are staged

local max_types, is_dry_run, FIRST_JOB = ARGV[3], ARGV[4] == '1', 5

local FACTS = {
  'id', 'queue', 'type', 'status', 'percent', 'token', 'machine', 'added', 'state', 'due',
  'from_table', 'row_version', 'row_updated', 'even_if_deleted', 'unique_key', 'unique_ms', 'staged', 'fields',
}

-- LINSERT walks a queue from its back, so only a short queue is searched whole. In
-- a longer one, a job finds its exact place at the back or among the first few.
local SHORT_QUEUE, FRONT, MOST_STEPS = 100000, 300, 60

local function read_job(at)
  local job = {}
  for i, name in ipairs(FACTS) do job[name] = ARGV[at + i - 1] end
  job.staged, job.fields = job.staged ~= '' and job.staged, tonumber(job.fields)
  job.key = task_key(job.queue, job.id)
  return job
end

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

local function verdict_on(job)
  job.entry = redis.call('HGET', IDS, job.id)
  if stored[job.id] or redis.call('EXISTS', job.key) == 1 or shadowed(job) then return 'p' end
  if job.from_table == '1' then
    local outdated, is_gone = outdated_until(job.id, '')
    job.row_mark = outdated and tonumber(outdated) > tonumber(job.row_updated) and outdated or job.row_updated
    if job.row_version ~= '' then outdated = outdated_until(job.id, job.row_version) end
    if is_gone and job.even_if_deleted ~= '1' then return 'd' end
    if not is_gone and outdated and tonumber(job.row_updated) <= tonumber(outdated) then return 'c' end
  end
  if not known_types[job.queue] and obstacle({ queue = job.queue }, job.queue, max_types) then return 't' end
  if job.staged and redis.call('HLEN', job.staged) ~= job.fields then return 'l' end
  return 'r'
end

local function store(job, first)
  if job.staged then
    redis.call('RENAME', job.staged, job.key)
    redis.call('PERSIST', job.key)
  else
    redis.call('HSET', job.key, unpack(ARGV, first, first + 2 * job.fields - 1))
  end
  if not known_types[job.queue] then
    known_types[job.queue] = true
    redis.call('HSETNX', TYPES, job.queue, job.type)
    redis.call('SADD', QUEUES, job.queue)
  end
  if job.state == 'pending' then
    enqueue(job)
  elseif job.state == 'archived' then
    archive(job)
  else
    add_to(queue_key(job.queue, job.state), job.due, job.id)
  end
  -- Once it is deleted here, its row must neither show nor come in again.
  if job.from_table == '1' then
    append(rows, job.id, job.row_mark .. GONE)
    if job.row_version ~= '' then outdate_row(job.id, job.row_version, job.row_updated) end
  end
  if job.unique_key ~= '' then redis.call('SET', job.unique_key, job.id, 'NX', 'PX', job.unique_ms) end
  -- An entry that is left is that of a deleted job with the same id.
  if job.entry then reindex(job.id, job.entry, nil) end
  stored[job.id] = true
  local schedule = redis.call('HGET', job.key, 'schedule')
  if schedule then add_to(schedule_jobs(schedule), job.added, job.id) end
  local entry = index_entry(job)
  for _, list in ipairs(entry_lists(entry)) do
    if list then add_to(list, job.added, job.id) end
  end
  append(entries, job.id, entry)
  append(events, job.id, event(job.status, job.percent, job.queue))
end

return once(function()
  local verdicts, at = {}, FIRST_JOB
  while at <= #ARGV and steps < MOST_STEPS do
    local job = read_job(at)
    local verdict = verdict_on(job)
    if verdict == 'r' and not is_dry_run then
      store(job, at + #FACTS)
    elseif job.staged then
      redis.call('UNLINK', job.staged)
    end
    verdicts[#verdicts + 1] = verdict
    at = at + #FACTS + (job.staged and 0 or 2 * job.fields)
  end
  for set, members in pairs(additions) do redis.call('ZADD', set, unpack(members)) end
  if rows[1] then redis.call('HSET', OLD_ROWS, unpack(rows)) end
  if entries[1] then
    redis.call('HSET', IDS, unpack(entries))
    publish_events(unpack(events))
  end
  return { 'ok', table.concat(verdicts) }
end)
