--include keys

-- Counts a queue's tasks as Asynq lists them, and as the index does.

local function count_listed(queue, ...)
  local count = 0
  for _, status in ipairs({ ... }) do count = count + redis.call('ZCARD', status_list(queue, status)) end
  return count
end

local function count_delayed(queue)
  return redis.call('ZCARD', queue_key(queue, 'scheduled')) + redis.call('ZCARD', queue_key(queue, 'retry'))
end

local function count_unfinished(queue)
  return redis.call('LLEN', queue_key(queue, 'pending')) + redis.call('LLEN', queue_key(queue, 'active')) + count_delayed(queue)
end

local function unfinished_surplus(queue)
  return count_unfinished(queue) - count_listed(queue, 'New', 'Queried', 'Started')
end

-- Whether a queue may hold a task that is not in the index.
local function has_unlisted(queue)
  return unfinished_surplus(queue) ~= 0 or redis.call('EXISTS', queue_key(queue, 'groups')) == 1
    or redis.call('ZCARD', queue_key(queue, 'completed')) > count_listed(queue, 'Completed')
    or redis.call('ZCARD', queue_key(queue, 'archived')) > math.min(count_listed(queue, 'Failed', 'Aborted'), ARCHIVE_SHOWN - 100)
end
