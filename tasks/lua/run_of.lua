--include lookup runs

-- Returns the token of the run that a machine has of a job, or had last.
-- ARGV: id, spelling, machine digest

local job, missing = find(ARGV[1], ARGV[2])
if not job then
  -- A deleted job's run holds its seats until its worker ends it.
  local runs = redis.call('HGETALL', RUNS)
  for i = 1, #runs, 2 do
    local run = read_run(runs[i], runs[i + 1])
    if run.machine == ARGV[3] and (run.id == ARGV[1] or run.id == ARGV[2]) then return { 'ok', run.token } end
  end
  return missing
end
local run = job.run and load_run(job.run)
if run then return { 'ok', run.machine == ARGV[3] and run.token or '' } end
return { 'ok', job.machine == ARGV[3] and on_demand(job, 'ended') or '' }
