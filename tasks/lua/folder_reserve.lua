--include folder_keys

-- Reserves paths for new jobs, in order, while there is capacity. Returns the job id
-- for each path that it got to, or '' if another machine is taking that one.
-- ARGV: folder, holder, lease in ms, capacity, then for each path: its digest, a job id

-- Past this, files are not being put away, and taking more would only pile them up.
local MAX_OPEN = 10000

-- The queue may hold other jobs too, and those must not starve the folder.
local open = redis.call('HLEN', files_key(ARGV[1]))
local waiting = math.min(open, redis.call('LLEN', queue_key(folder_queue(ARGV[1]), 'pending')))
local capacity, ids = math.min(ARGV[4] - waiting, MAX_OPEN - open), {}
for at = 5, #ARGV, 2 do
  if capacity <= 0 then break end
  local path, id = path_key(ARGV[at]), ARGV[at + 1]
  if (redis.call('GET', path) or id) == id then
    redis.call('SET', path, id, 'PX', ARGV[3])
    redis.call('SET', hold_key(id), ARGV[2], 'PX', ARGV[3])
    capacity = capacity - 1
  else
    id = ''
  end
  ids[#ids + 1] = id
end
return ids
