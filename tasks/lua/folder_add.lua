--include lookup create folder_keys

-- Ends the holds on files, and gives a job to each that is claimed on the share.
-- ARGV: folder, holder, job type, max types, then for each file:
--       job id, its path's digest, its path, its stamp, its message ('' if it is not claimed)

local folder, queue = ARGV[1], folder_queue(ARGV[1])
if obstacle({ queue = queue }, queue, ARGV[4]) then return 'too many types' end

local function new_job(id, msg)
  redis.call('HSETNX', TYPES, queue, ARGV[3])
  local job = create(queue, id, { msg = msg })
  enqueue_last(job)
  return job
end

for at = 5, #ARGV, 5 do
  local id, path, stamp, msg = ARGV[at], ARGV[at + 2], ARGV[at + 3], ARGV[at + 4]
  if redis.call('GET', path_key(ARGV[at + 1])) == id then redis.call('DEL', path_key(ARGV[at + 1])) end
  -- Without its hold, a claimed file is left for a sweep to find.
  if redis.call('GET', hold_key(id)) == ARGV[2] then
    redis.call('DEL', hold_key(id))
    if msg ~= '' then
      local key = (find_indexed(id) or new_job(id, msg)).key
      -- The share may have been given a new id since the job was made.
      local before = redis.call('HGET', key, 'folder')
      if before and before ~= folder then redis.call('HDEL', files_key(before), id) end
      redis.call('HSET', key, 'folder', folder, 'file', path, 'taken', stamp)
      redis.call('HSETNX', files_key(folder), id, '/' .. path)
    end
  end
end
return 'ok'
