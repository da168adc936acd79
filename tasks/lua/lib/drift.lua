--include queue counts

-- Compares the sizes of Asynq's lists with the index. A surplus means plain
-- tasks to adopt; a deficit means that another tool changed or deleted jobs.

-- Appends the keys that exist only while a queue has unfinished tasks.
local function with_unfinished(keys, queue)
  for _, part in ipairs({ 'pending', 'active', 'scheduled', 'retry' }) do keys[#keys + 1] = queue_key(queue, part) end
  for _, status in ipairs({ 'New', 'Queried', 'Started' }) do keys[#keys + 1] = status_list(queue, status) end
  return keys
end

local function has_unfinished(queue) return redis.call('EXISTS', unpack(with_unfinished({}, queue))) > 0 end

-- Returns the deficit among finished jobs, and how many the index lists.
local function finished_deficit(queue)
  local completed, archived = count_listed(queue, 'Completed'), count_listed(queue, 'Failed', 'Aborted')
  local deficit = math.max(completed - redis.call('ZCARD', queue_key(queue, 'completed')), 0)
    + math.max(math.min(archived, ARCHIVE_SHOWN - 100) - redis.call('ZCARD', queue_key(queue, 'archived')), 0)
  return deficit, completed + archived
end

local reported

-- A mismatch that nothing can repair, such as another program's tasks, is reported once an hour.
local function should_report(name, mismatch)
  if not reported then
    reported = {}
    local stored = redis.call('HGETALL', DRIFT)
    for i = 1, #stored, 2 do reported[stored[i]] = stored[i + 1] end
  end
  local report = mismatch > 0 and int(mismatch) .. '/' .. int(math.floor(now_s() / 3600)) or nil
  if report == reported[name] then return false end
  if report then redis.call('HSET', DRIFT, name, report) else redis.call('HDEL', DRIFT, name) end
  return report ~= nil
end
