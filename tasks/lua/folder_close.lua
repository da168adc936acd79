--include runs folder_keys

-- Notes what a run made of its file, ahead of the run's finish. Returns 1 if the job is still the run's.
-- ARGV: run token, outcome ('refund' to give the attempt back, '' to note nothing),
--       the file's stamp ('' if the run did not need the file)

local run = load_run(ARGV[1])
local job = run and job_of(run)
if not job or job.reset_to then return 0 end
local folder, path, processed, refunded = unpack(redis.call('HMGET', job.key, 'folder', 'file', 'processed', 'excused'))

if ARGV[2] == 'refund' then
  if refunded ~= run.token then amend(job, { excused = run.token, attempts = job.attempts - 1 }) end
  return 1
end
if ARGV[3] ~= '' and not processed then
  processed = ARGV[3]
  redis.call('HSET', job.key, 'processed', processed)
end
if ARGV[2] == 'completed' and processed then redis.call('HSET', files_key(folder), job.id, processed .. '/' .. path) end
return 1
