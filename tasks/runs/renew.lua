--include runs

-- Extends a run's lease, stores its progress, and says whether it must stop.
--args: token text, progress progress   see lib/runs.lua

local run = load_run(args.token)
if not run then return 'lost' end
local job, other = job_of(run)
if other and other.run then return 'lost' end
extend_lease(run, job)
if not job then return other and other.runs and 'lost' or 'delete' end
if job.reset_to then return 'reset' end

if job.status == 'Queried' then update(job, { status = 'Started', started = now_ms() }) end
store_progress(job, args.progress)
return job.abort and 'abort' or ''
