--include parts once

-- Deletes a job in any status.
--args: id text, spelling text, statuses text

return once(function()
  local job, missing = find_in(args.id, args.spelling, args.statuses)
  if not job then return missing end
  delete(job)
  if job.split then fleet().reconcile_split(job.split) end
  if job.parent then fleet().part_deleted(job) end
  return { 'ok' }
end)
