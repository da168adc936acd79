--include lookup runs

-- Returns a job's record without its metadata, and its ended runs as pairs of a number and an entry.
--args: id text, spelling text

local job, missing = find(args.id, args.spelling)
if not job then return missing end
local runs, latest = {}, tonumber(job.runs or 0)
for number = math.max(latest - RUNS_KEPT + 1, 1), latest do
  local entry = on_demand(job, 'run:' .. int(number))
  if entry then
    runs[#runs + 1] = int(number)
    runs[#runs + 1] = entry
  end
end
return { 'ok', record(job, ''), runs }
