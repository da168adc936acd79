--include runs

-- Aborts and deletes jobs.

-- Aborts a waiting job, or flags one that runs or waits for its parts.
local function abort(job, reason)
  if not job.abort then amend(job, { abort = '1', abort_reason = reason }) end
  if job.split then
    index(job)
  elseif job.state ~= 'active' then
    take_out(job)
    become_aborted(job)
  elseif job.reset_to then
    -- It counts as waiting, though its old run still holds it.
    update(job, { status = 'Aborted' })
  else
    index(job)
    notify_run(job)
  end
end

local function delete(job)
  if job.state == 'active' then notify_run(job) end
  remove(job)
end
