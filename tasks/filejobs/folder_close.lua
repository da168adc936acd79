--include runs folder_keys

-- Notes what a run made of its file, ahead of the run's finish. Returns 1 if the job is still the run's.
--args: token text, outcome text   'refund' gives the attempt back, and '' notes nothing
--   stamp text   the file's; '' if the run did not need it

local job = current_job(args.token)
if not job then return 0 end
local folder, path, processed, refunded = unpack(redis.call('HMGET', job.key, 'folder', 'file', 'processed', 'excused'))

if args.outcome == 'refund' then
  if refunded ~= args.token then amend(job, { excused = args.token, attempts = job.attempts - 1 }) end
  return 1
end
if args.stamp ~= '' and not processed then
  processed = args.stamp
  redis.call('HSET', job.key, 'processed', processed)
end
if args.outcome == 'completed' and processed then redis.call('HSET', files_key(folder), job.id, processed .. '/' .. path) end
return 1
