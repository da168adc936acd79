--include clock index counts once

-- Adds batches of jobs, each all or none. Returns a line for each refused batch:
-- its number from 0, the id at fault and the verdict.
--args: max_types number, job_count number, groups group...
--each group: ends_batch flag, kind text, jobs job...   kind is flags/token digest/queue/type
--each job: id text, msg text
-- Flags: c, the caller chose the id; t, nil type; m, nil metadata.

local CHUNK = 200

-- Writes to one key are gathered into few commands, since a call costs more than its arguments.
local writes = {}

local function write_to(command, key)
  writes[key] = writes[key] or { command = command, key = key, count = 0 }
  return writes[key]
end

local function flush(write)
  if write.count == 0 then return end
  if write.key == EVENTS then
    publish_events(unpack(write, 1, write.count))
  else
    redis.call(write.command, write.key, unpack(write, 1, write.count))
  end
  write.count = 0
end

local function gather(write, first, second)
  local count = write.count
  write[count + 1], write[count + 2], write.count = first, second, count + (second and 2 or 1)
  if count >= CHUNK then flush(write) end
end

local all_queues, chosen = nil, {}

-- Plain Asynq tasks are in no index yet, so queues have to be asked. For many
-- ids it pays to find out first which queues have such tasks.
local function queues_to_ask()
  local queues, many = {}, args.job_count > 50
  for _, write in pairs(writes) do flush(write) end
  for _, queue in ipairs(redis.call('SMEMBERS', QUEUES)) do
    if not many or has_unlisted(queue) then queues[#queues + 1] = queue end
  end
  return queues
end

--seldom
local function id_in_use(id, queue)
  local entry = redis.call('HGET', IDS, id)
  local indexed_in = entry and entry_queue(entry) or queue
  if chosen[id] or redis.call('EXISTS', task_key(indexed_in, id), task_key(queue, id)) > 0 then return true end
  if entry then forget(id, entry) end
  all_queues = all_queues or queues_to_ask()
  for from = 1, #all_queues, CHUNK do
    local keys = {}
    for i = from, math.min(from + CHUNK - 1, #all_queues) do keys[#keys + 1] = task_key(all_queues[i], id) end
    if redis.call('EXISTS', unpack(keys)) > 0 then return true end
  end
  return false
end

local kinds, registered = {}, {}

local function read_kind(text)
  if not kinds[text] then
    local is_chosen, no_type, no_metadata, token, queue, job_type = string.match(text, '^(c?)(t?)(m?)/([^/]*)/([^/]*)/(.*)$')
    kinds[text] = {
      is_chosen = is_chosen ~= '', no_type = no_type ~= '', no_metadata = no_metadata ~= '',
      token = token, queue = queue, type = job_type,
    }
  end
  return kinds[text]
end

local function refusal(groups, count)
  local seen, new_types = nil, 0
  for i = 1, count do
    local group = groups[i]
    local kind = read_kind(group.kind)
    local queue = kind.queue
    if kind.is_chosen then
      for job in group.jobs do
        if id_in_use(job.id, queue) then return job.id .. ' duplicate' end
      end
    end
    if not (registered[queue] or seen and seen[queue]) then
      seen = seen or {}
      seen[queue], new_types = true, new_types + 1 - redis.call('HEXISTS', TYPES, queue)
    end
  end
  if new_types > 0 and redis.call('HLEN', TYPES) + new_types > args.max_types then return '- too many types' end
end

-- Says where the jobs of a kind go.
local function target_of(kind)
  if kind.target then return kind.target end
  local queue, entry = kind.queue, index_entry(kind)
  if not registered[queue] then
    registered[queue] = true
    redis.call('HSETNX', TYPES, queue, kind.type)
    redis.call('SADD', QUEUES, queue)
  end
  local lists = entry_lists(entry)
  kind.target = {
    prefix = task_key(queue, ''), entry = entry, event = event('New', '0', queue),
    pending = write_to('LPUSH', queue_key(queue, 'pending')),
    by_status = write_to('ZADD', lists[1]), by_token = lists[2] and write_to('ZADD', lists[2]),
  }
  return kind.target
end

return once(function()
  -- Added times never repeat, so lists keep the order in which jobs came.
  local latest = math.max(tonumber(redis.call('HGET', STATE, 'added') or 0), now_us() - 1)
  local pending_since, ids, events = int(now_us()) .. '000', write_to('HSET', IDS), write_to('XADD', EVENTS)

  local function store(group)
    local kind = read_kind(group.kind)
    local target = target_of(kind)
    for job in group.jobs do
      latest = latest + 1
      local id, added = job.id, int(latest)
      local key = target.prefix .. id
      redis.call('HSET', key, 'msg', job.msg, 'state', 'pending', 'pending_since', pending_since,
        'added', added, 'token', kind.token)
      if kind.no_type then redis.call('HSET', key, 'no_type', '1') end
      if kind.no_metadata then redis.call('HSET', key, 'no_metadata', '1') end
      if kind.is_chosen then chosen[id] = true end
      gather(target.pending, id)
      gather(ids, id, target.entry)
      gather(target.by_status, added, id)
      if target.by_token then gather(target.by_token, added, id) end
      gather(events, id, target.event)
    end
  end

  local refused, batch, groups, count = {}, 0, {}, 0
  for group in args.groups do
    count = count + 1
    groups[count] = group
    if group.ends_batch then
      local why = refusal(groups, count)
      if why then refused[#refused + 1] = batch .. ' ' .. why end
      for i = 1, why and 0 or count do store(groups[i]) end
      batch, count = batch + 1, 0
    end
  end
  for _, write in pairs(writes) do flush(write) end
  redis.call('HSET', STATE, 'added', int(latest))
  return { 'ok', table.concat(refused, '\n') }
end)
