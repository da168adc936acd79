--include parts once

-- Aborts a waiting job, or flags a running one.
--args: id text, spelling text, statuses text, reason optional

return once(function()
  local job, missing = find_in(args.id, args.spelling, args.statuses)
  if not job then return missing end
  if job.status == 'Aborted' then return { 'ok' } end
  if FINAL[job.status] then return { 'finished' } end
  abort(job, args.reason)
  if job.split then fleet().reconcile_split(job.split) end
  if job.parent then fleet().part_changed(job.id, job.parent, job) end
  return { 'ok' }
end)
