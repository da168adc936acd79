--include lookup folder_keys

-- Locks the files that somebody has to see to, and returns { id, disposition, path, stamp }
-- for each. Those of running jobs are listed too, and not locked.
--args: folder text, holder text, lease_ms digits, ids text...

local files = files_key(args.folder)

local function disposition_of(id)
  local stamp, path = string.match(redis.call('HGET', files, id) or '', '^([^/]*)/(.*)$')
  local job = find_indexed(id)
  if not job and not path then return 'orphaned' end
  if not job then return stamp ~= '' and 'processed' or 'unprocessed', path, stamp end

  local folder, file, processed, taken = unpack(redis.call('HMGET', job.key, 'folder', 'file', 'processed', 'taken'))
  if folder ~= args.folder then return 'orphaned' end
  if job.state == 'active' then return 'running', file end
  if job.status == 'Completed' and processed then return 'processed', file, processed end
  if FINAL[job.status] then return 'unprocessed', file, job.status == 'Failed' and taken end
  -- It waits to run, so an earlier run's success no longer speaks for it.
  if stamp ~= '' then redis.call('HSET', files, id, '/' .. file) end
end

local due = {}
for id in args.ids do
  if (redis.call('GET', file_lock(id)) or args.holder) == args.holder then
    local disposition, path, stamp = disposition_of(id)
    if disposition and disposition ~= 'running' then redis.call('SET', file_lock(id), args.holder, 'PX', args.lease_ms) end
    if disposition then due[#due + 1] = { id, disposition, path or '', stamp or '' } end
  end
end
return due
