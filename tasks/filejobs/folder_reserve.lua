--include folder_keys

-- Reserves paths for new jobs, in order, while there is capacity. Returns the job id
-- for each path that it got to, or '' if another machine is taking that one.
--args: folder text, holder text, lease_ms digits, capacity number, files file...
--each file: path_digest text, id text

-- Past this, files are not being put away, and taking more would only pile them up.
local MAX_OPEN = 10000

-- The queue may hold other jobs too, and those must not starve the folder.
local open = redis.call('HLEN', files_key(args.folder))
local waiting = math.min(open, redis.call('LLEN', queue_key(folder_queue(args.folder), 'pending')))
local capacity, ids = math.min(args.capacity - waiting, MAX_OPEN - open), {}
for file in args.files do
  if capacity <= 0 then break end
  local path, id = path_key(file.path_digest), file.id
  if (redis.call('GET', path) or id) == id then
    redis.call('SET', path, id, 'PX', args.lease_ms)
    redis.call('SET', file_lock(id), args.holder, 'PX', args.lease_ms)
    capacity = capacity - 1
  else
    id = ''
  end
  ids[#ids + 1] = id
end
return ids
