--include runs

-- Stores the metadata of more parts for a run. What does not follow on from the
-- parts that are stored is a repeat, or else a gap that finish.lua will see.
--args: token text, parts_before number, metadata text...

local run = load_run(args.token)
if not (run and job_of(run)) or redis.call('LLEN', unqueued_parts(run.token)) ~= args.parts_before then return 0 end
redis.call('HSET', SPLITS, run.token, run.id)
return redis.call('RPUSH', unqueued_parts(run.token), unpack(args.metadata))
