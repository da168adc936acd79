--include runs

-- Returns the tokens of those runs that a renewal would tell to stop.
--args: tokens text...

local stopping = {}
for token in args.tokens do
  local job = current_job(token)
  if not job or job.abort then stopping[#stopping + 1] = token end
end
return stopping
