--include runs folder_keys

-- Tells a run of its file: { state, folder, path }.
--args: token text

local job = current_job(args.token)
if not job then return { 'busy' } end
local folder, path = unpack(redis.call('HMGET', job.key, 'folder', 'file'))
if not folder then return { 'unknown' } end
if redis.call('EXISTS', file_lock(job.id)) == 1 then return { 'busy' } end

-- After a reset, this brings the file back among those that are to be put away.
local was_put_away = redis.call('HSET', files_key(folder), job.id, '/' .. path) == 1
if job.queue ~= folder_queue(folder) and text_field(message(job), MSG.payload) ~= path then return { 'not needed' } end
-- Later stages keep the first one's stamp, so that a change between stages is noticed.
if job.queue == folder_queue(folder) then redis.call('HDEL', job.key, 'processed') end
return { was_put_away and 'put away' or 'claimed', folder, path }
