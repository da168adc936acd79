--include lookup runs

-- Returns the token of the run that a machine has of a job, or had last.
--args: id text, spelling text, machine text

local job, missing = find(args.id, args.spelling)
if not job then
  -- A deleted job's run holds its slots until its worker ends it.
  local runs = redis.call('HGETALL', RUNS)
  for i = 1, #runs, 2 do
    local run = read_run(runs[i], runs[i + 1])
    if run.machine == args.machine and (run.id == args.id or run.id == args.spelling) then return { 'ok', run.token } end
  end
  return missing
end
local run = job.run and load_run(job.run)
if run then return { 'ok', run.machine == args.machine and run.token or '' } end
return { 'ok', job.machine == args.machine and on_demand(job, 'ended') or '' }
