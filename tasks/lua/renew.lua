--include runs arguments

-- Extends a run's lease, stores its progress, and says whether it must stop.
-- ARGV: run token, optional percent, optional note, output

local run = load_run(ARGV[1])
if not run then return 'lost' end
local job, other = job_of(run)
if other and other.run then return 'lost' end
extend_lease(run, job)
if not job then return other and other.runs and 'lost' or 'delete' end
if job.reset_to then return 'reset' end

if job.status == 'Queried' then update(job, { status = 'Started', started = now_ms() }) end
store_progress(job, optional(ARGV[2]), optional(ARGV[3]), ARGV[4])
return job.abort and 'abort' or ''
