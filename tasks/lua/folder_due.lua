--include lookup folder_keys

-- Holds the files that somebody has to see to, and returns { id, disposition, path, stamp }
-- for each. Those of running jobs are listed too, and not held.
-- ARGV: folder, holder, lease in ms, job ids

local files = files_key(ARGV[1])

local function disposition_of(id)
  local stamp, path = string.match(redis.call('HGET', files, id) or '', '^([^/]*)/(.*)$')
  local job = find_indexed(id)
  if not job and not path then return 'orphaned' end
  if not job then return stamp ~= '' and 'processed' or 'unprocessed', path, stamp end

  local folder, file, processed, taken = unpack(redis.call('HMGET', job.key, 'folder', 'file', 'processed', 'taken'))
  if folder ~= ARGV[1] then return 'orphaned' end
  if job.state == 'active' then return 'running', file end
  if job.status == 'Completed' and processed then return 'processed', file, processed end
  if FINAL[job.status] then return 'unprocessed', file, job.status == 'Failed' and taken end
  -- It waits to run, so an earlier run's success no longer speaks for it.
  if stamp ~= '' then redis.call('HSET', files, id, '/' .. file) end
end

local due = {}
for at = 4, #ARGV do
  local id = ARGV[at]
  if not held_by_other(id, ARGV[2]) then
    local disposition, path, stamp = disposition_of(id)
    if disposition and disposition ~= 'running' then redis.call('SET', hold_key(id), ARGV[2], 'PX', ARGV[3]) end
    if disposition then due[#due + 1] = { id, disposition, path or '', stamp or '' } end
  end
end
return due
