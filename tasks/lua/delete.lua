--include parts once

-- Deletes a job in any status.
-- ARGV: lane, turn, id, spelling, statuses

return once(function()
  local job, missing = find_in(ARGV[3], ARGV[4], ARGV[5])
  if not job then return missing end
  delete(job)
  if job.split then fleet().tend_split(job.split) end
  if job.parent then fleet().part_deleted(job) end
  return { 'ok' }
end)
