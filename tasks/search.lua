--include clock index

-- Finds a page of job ids, newest first. It walks the shortest index that the
-- filter allows and checks the rest on the index entries, so its cost does not
-- grow with the history. Returns the next cursor ('' at the end), the ids and the time.
--args: newest text, oldest text, page_size number   added times, as bounds of a range
--   queue text, token text, machine text, statuses text   '' for any; statuses have commas between

local MOST_CHECKED = 2000

local size, queue, token, machine = args.page_size, args.queue, args.token, args.machine
local statuses = {}
for status in string.gmatch(args.statuses, '[^,]+') do statuses[status] = true end

local function matches(entry)
  local its_queue, its_status, its_token, its_machine = read_entry(entry)
  return statuses[its_status] and (queue == '' or queue == its_queue)
    and (token == '' or token == its_token) and (machine == '' or machine == its_machine)
end

local function count(list) return redis.call('ZCOUNT', list, args.oldest, args.newest) end

-- Most types have no unfinished job, which one question shows.
local function status_lists()
  local lists, unfinished = {}, {}
  for status in pairs(statuses) do
    if queue ~= '' or FINAL[status] then
      lists[#lists + 1] = status_list(queue ~= '' and queue or EVERY_TYPE, status)
    else
      unfinished[#unfinished + 1] = status_list('', status)
    end
  end
  for _, name in ipairs(unfinished[1] and redis.call('HKEYS', TYPES) or {}) do
    local its = {}
    for i, prefix in ipairs(unfinished) do its[i] = prefix .. name end
    for _, list in ipairs(redis.call('EXISTS', unpack(its)) > 0 and its or {}) do lists[#lists + 1] = list end
  end
  return lists
end

-- Returns the list of the token or the machine, unless the status lists together are shorter.
local function shortest_lists()
  local other, shorter_by = nil, math.huge
  for _, list in ipairs({ token ~= '' and token_list(token), machine ~= '' and machine_list(machine) }) do
    local length = list and count(list)
    if length and length < shorter_by then other, shorter_by = list, length end
  end
  local lists = status_lists()
  for _, list in ipairs(other and lists or {}) do
    shorter_by = shorter_by - count(list)
    if shorter_by <= 0 then return { other } end
  end
  return lists
end

-- The lists are merged through readers, kept in the order of their next entries, newest last.
local readers = {}

local function line_up(reader)
  reader.added = tonumber(reader.entries[reader.at + 1])
  local low, high = 1, #readers + 1
  while low < high do
    local middle = math.floor((low + high) / 2)
    if readers[middle].added < reader.added then low = middle + 1 else high = middle end
  end
  table.insert(readers, low, reader)
end

-- Skip and step stay text, which Redis takes much faster than a number.
local function read(list, skip, step)
  local entries = redis.call('ZREVRANGEBYSCORE', list, args.newest, args.oldest, 'WITHSCORES', 'LIMIT', skip, step)
  if entries[1] then line_up({ list = list, skip = skip, step = step, entries = entries, at = 1 }) end
end

local function advance(reader)
  reader.at = reader.at + 2
  if reader.entries[reader.at] then
    line_up(reader)
  elseif #reader.entries == 2 * reader.step then
    read(reader.list, int(reader.skip + reader.step), int(2 * reader.step))
  end
end

local lists = shortest_lists()
local first_step = int(math.ceil((size + 1) / math.max(#lists, 1)))
for _, list in ipairs(lists) do read(list, '0', first_step) end

local ids, checked, last = {}, 0, nil
while readers[1] do
  local reader = table.remove(readers)
  -- Equal times stay on one page, so a time alone resumes it.
  if (#ids >= size or checked >= MOST_CHECKED) and reader.added < last then return { int(last), ids, int(now_ms()) } end
  local id = reader.entries[reader.at]
  local entry = redis.call('HGET', IDS, id)
  if entry and matches(entry) then ids[#ids + 1] = id end
  checked, last = checked + 1, reader.added
  advance(reader)
end
return { '', ids, int(now_ms()) }
