--include parts once

-- Makes a job New again, and returns its type, if it has one, behind '='. The verdict
-- 'again' means that a fleet job has more failed parts to remove first.
--args: id text, spelling text, statuses text, metadata optional, type optional, queue text, max_types number

return once(function()
  local job, missing = find_in(args.id, args.spelling, args.statuses)
  if not job then return missing end
  local queue = args.type and args.queue or job.reset_to or job.queue
  local refusal = queue ~= job.queue and queue_refusal(job, queue, args.max_types)
  if refusal then return { refusal, job.id } end
  if job.parts and not fleet().remove_failed_parts(job) then return { 'again' } end

  if job.run and not job.reset_to then write_history(job, { outcome = 'reset' }) end
  if job.state == 'active' then notify_run(job) end
  local split = job.split
  start_over(job)
  if args.metadata then set_metadata(job, args.metadata) end
  if args.type then set_type(job, queue, args.type) end
  if job.run then
    -- It stays active until its run ends, so that two runs never overlap.
    update(job, { reset_to = queue })
  else
    take_out(job)
    move_to(job, queue)
    become_new(job, enqueue_by_age)
  end
  if split then fleet().reconcile_split(split) end
  return { 'ok', job.no_type and '' or '=' .. text_field(message(job), MSG.type) }
end)
