--include lookup

-- Removes finished jobs that have not changed since the caller read them, and returns how many.
--args: versions version...
--each version: id text, added_us digits, updated_ms number

local removed = 0
for version in args.versions do
  local job = find_indexed(version.id)
  if job and FINAL[job.status] and job.added == version.added_us and tonumber(job.updated or 0) <= version.updated_ms then
    remove(job)
    removed = removed + 1
  end
end
return { removed }
