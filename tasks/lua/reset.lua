--include parts arguments once

-- Makes a job New again, and returns its type as optional() reads it. The verdict
-- 'again' means that a fleet job has more failed parts to remove first.
-- ARGV: the two of once(), id, spelling, statuses, optional metadata, optional type, that type's queue, max types

return once(function()
  local job, missing = find_in(ARGV[3], ARGV[4], ARGV[5])
  if not job then return missing end
  local metadata, job_type = optional(ARGV[6]), optional(ARGV[7])
  local queue = job_type and ARGV[8] or job.reset_to or job.queue
  local refusal = queue ~= job.queue and obstacle(job, queue, ARGV[9])
  if refusal then return { refusal, job.id } end
  if job.parts and not fleet().remove_failed_parts(job) then return { 'again' } end

  if job.run and not job.reset_to then write_history(job, { outcome = 'reset' }) end
  if job.state == 'active' then nudge(job) end
  local split = job.split
  start_over(job)
  if metadata then set_metadata(job, metadata) end
  if job_type then set_type(job, queue, job_type) end
  if job.run then
    -- It stays active until its run ends, so that two runs never overlap.
    update(job, { reset_to = queue })
  else
    take_out(job)
    move_to(job, queue)
    become_new(job, enqueue_by_age)
  end
  if split then fleet().tend_split(split) end
  return { 'ok', job.no_type and '' or '=' .. text_field(message(job), MSG.type) }
end)
