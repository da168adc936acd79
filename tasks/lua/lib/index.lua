--include keys

-- Asynq's state for each final status.
local FINAL = { Completed = 'completed', Failed = 'archived', Aborted = 'archived' }

-- A job's entry in IDS names its queue and every list that holds its id, so the
-- lists can be cleaned even after another tool has deleted the task.

local function index_entry(job)
  return job.queue .. '/' .. (job.status or 'New') .. '/' .. (job.token or '') .. '/' .. (job.machine or '')
end

local function read_entry(entry) return string.match(entry, '^([^/]*)/([^/]*)/([^/]*)/(.*)$') end

local function entry_queue(entry) return string.match(entry, '^[^/]*') end

local function entry_lists(entry)
  if not entry then return {} end
  local queue, status, token, machine = read_entry(entry)
  return {
    status_list(queue, status), token ~= '' and token_list(token), machine ~= '' and machine_list(machine),
    FINAL[status] and status_list(EVERY_TYPE, status),
  }
end

-- Moves an id from one entry to another; either may be absent.
local function reindex(id, old, new, added)
  if old == new then return end
  local leaving, joining = entry_lists(old), entry_lists(new)
  for i = 1, 4 do
    if leaving[i] ~= joining[i] then
      if leaving[i] then redis.call('ZREM', leaving[i], id) end
      if joining[i] then redis.call('ZADD', joining[i], added, id) end
    end
  end
  if new then redis.call('HSET', IDS, id, new) else redis.call('HDEL', IDS, id) end
end

local function publish_events(...) redis.call('XADD', EVENTS, 'MAXLEN', '~', '10000', '*', ...) end

local function event(status, percent, queue) return status .. '/' .. percent .. '/' .. queue end

-- Takes out of the index an id whose task is gone.
--seldom
local function forget(id, entry)
  reindex(id, entry, nil)
  publish_events(id, event('NotFound', '0', entry_queue(entry)))
end
