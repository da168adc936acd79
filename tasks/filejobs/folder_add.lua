--include lookup create folder_keys

-- Unlocks files, and gives a job to each that is claimed on the share.
--args: folder text, holder text, type text, max_types number, files file...
--each file: id text, path_digest text, path text, stamp text, msg text   no msg if it is not claimed

local folder, queue = args.folder, folder_queue(args.folder)
if queue_refusal({ queue = queue }, queue, args.max_types) then return 'too many types' end

local function new_job(id, msg)
  redis.call('HSETNX', TYPES, queue, args.type)
  local job = create(queue, id, { msg = msg })
  enqueue_last(job)
  return job
end

for file in args.files do
  local id = file.id
  if redis.call('GET', path_key(file.path_digest)) == id then redis.call('DEL', path_key(file.path_digest)) end
  -- Without its lock, a claimed file is left for a sweep to find.
  if redis.call('GET', file_lock(id)) == args.holder then
    redis.call('DEL', file_lock(id))
    if file.msg ~= '' then
      local key = (find_indexed(id) or new_job(id, file.msg)).key
      -- The share may have been given a new id since the job was made.
      local before = redis.call('HGET', key, 'folder')
      if before and before ~= folder then redis.call('HDEL', files_key(before), id) end
      redis.call('HSET', key, 'folder', folder, 'file', file.path, 'taken', file.stamp)
      redis.call('HSETNX', files_key(folder), id, '/' .. file.path)
    end
  end
end
return 'ok'
