--include lookup control

-- Aborts a job that an Asynq tool has cancelled, if one of our runs has it.
--args: id text

local job = find_indexed(args.id)
if not (job and job.run) or job.abort or job.reset_to then return 0 end
abort(job, 'Cancelled through Asynq.')
return 1
