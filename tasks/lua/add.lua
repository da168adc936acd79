--include clock index counts once

-- Adds batches of jobs, each all or none. Returns a line for each refused batch:
-- its number from 0, the id at fault and the verdict.
-- ARGV: lane, turn, max types, then for each batch how many groups it has. A group
--       is jobs in a row that are alike: their number, queue, type, token digest and
--       flags, then for each its id and its message.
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

local function has(flags, flag) return flags ~= '' and string.find(flags, flag, 1, true) end

local all_queues, chosen = nil, {}

-- Plain Asynq tasks are in no index yet, so queues have to be asked. For many
-- ids it pays to find out first which queues have such tasks.
local function queues_to_ask()
  local queues, many = {}, #ARGV > 150
  for _, write in pairs(writes) do flush(write) end
  for _, queue in ipairs(redis.call('SMEMBERS', QUEUES)) do
    if not many or has_unlisted(queue) then queues[#queues + 1] = queue end
  end
  return queues
end

--seldom
local function id_in_use(id, queue)
  local entry = redis.call('HGET', IDS, id)
  local holder = entry and entry_queue(entry) or queue
  if chosen[id] or redis.call('EXISTS', task_key(holder, id), task_key(queue, id)) > 0 then return true end
  if entry then forget(id, entry) end
  all_queues = all_queues or queues_to_ask()
  for from = 1, #all_queues, CHUNK do
    local keys = {}
    for i = from, math.min(from + CHUNK - 1, #all_queues) do keys[#keys + 1] = task_key(all_queues[i], id) end
    if redis.call('EXISTS', unpack(keys)) > 0 then return true end
  end
  return false
end

local function read_groups(at)
  local groups = {}
  for i = 1, tonumber(ARGV[at]) do
    local first = at + 6
    groups[i] = { queue = ARGV[at + 2], type = ARGV[at + 3], token = ARGV[at + 4], flags = ARGV[at + 5], first = first }
    at = first + 2 * ARGV[at + 1] - 1
    groups[i].last = at
  end
  return groups, at + 1
end

-- Where the jobs of each queue go, by token digest. Present once the queue is registered.
local targets = {}

local function refusal(groups)
  local seen, new_types = {}, 0
  for _, group in ipairs(groups) do
    local queue = group.queue
    for at = group.first, has(group.flags, 'c') and group.last or 0, 2 do
      if id_in_use(ARGV[at], queue) then return ARGV[at] .. ' duplicate' end
    end
    if not (targets[queue] or seen[queue]) then
      seen[queue], new_types = true, new_types + 1 - redis.call('HEXISTS', TYPES, queue)
    end
  end
  if new_types > 0 and redis.call('HLEN', TYPES) + new_types > tonumber(ARGV[3]) then return '- too many types' end
end

local function target_of(queue, job_type, token)
  if not targets[queue] then
    targets[queue] = {}
    redis.call('HSETNX', TYPES, queue, job_type)
    redis.call('SADD', QUEUES, queue)
  end
  if not targets[queue][token] then
    local entry = index_entry({ queue = queue, token = token })
    local lists = entry_lists(entry)
    targets[queue][token] = {
      prefix = task_key(queue, ''), entry = entry, event = event('New', '0', queue),
      pending = write_to('LPUSH', queue_key(queue, 'pending')),
      by_status = write_to('ZADD', lists[1]), by_token = lists[2] and write_to('ZADD', lists[2]),
    }
  end
  return targets[queue][token]
end

return once(function()
  -- Added times never repeat, so lists keep the order in which jobs came.
  local latest = math.max(tonumber(redis.call('HGET', STATE, 'added') or 0), now_us() - 1)
  local pending_since, ids, events = int(now_us()) .. '000', write_to('HSET', IDS), write_to('XADD', EVENTS)

  local function store(group)
    local token, target = group.token, target_of(group.queue, group.type, group.token)
    local no_type, no_metadata, is_chosen = has(group.flags, 't'), has(group.flags, 'm'), has(group.flags, 'c')
    for at = group.first, group.last, 2 do
      latest = latest + 1
      local id, added = ARGV[at], int(latest)
      local key = target.prefix .. id
      redis.call('HSET', key, 'msg', ARGV[at + 1], 'state', 'pending', 'pending_since', pending_since,
        'added', added, 'token', token)
      if no_type then redis.call('HSET', key, 'no_type', '1') end
      if no_metadata then redis.call('HSET', key, 'no_metadata', '1') end
      if is_chosen then chosen[id] = true end
      gather(target.pending, id)
      gather(ids, id, target.entry)
      gather(target.by_status, added, id)
      if target.by_token then gather(target.by_token, added, id) end
      gather(events, id, target.event)
    end
  end

  local refused, batch, at, groups = {}, 0, 4, nil
  while at <= #ARGV do
    groups, at = read_groups(at)
    local why = refusal(groups)
    if why then
      refused[#refused + 1] = batch .. ' ' .. why
    else
      for _, group in ipairs(groups) do store(group) end
    end
    batch = batch + 1
  end
  for _, write in pairs(writes) do flush(write) end
  redis.call('HSET', STATE, 'added', int(latest))
  return { 'ok', table.concat(refused, '\n') }
end)
