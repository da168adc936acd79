--include lookup once

-- Queues a job that waits for a time or for its group.
--args: id text, spelling text, statuses text

return once(function()
  local job, missing = find_in(args.id, args.spelling, args.statuses)
  if not job then return missing end
  if job.state == 'scheduled' and not job.split or job.state == 'retry' or job.state == 'aggregating' then
    take_out(job)
    become_new(job, enqueue_by_age)
  end
  return { 'ok' }
end)
