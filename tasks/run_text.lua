--include lookup

-- Returns the output or the report of one run of a job, and its compressed form if it has one.
--args: id text, spelling text, kind text, run digits   kind is 'log' or 'report'; run 0 is the latest

local job, missing = find(args.id, args.spelling)
if not job then return missing end
local number = args.run ~= '0' and args.run or job.runs or '0'
return { 'ok', unpack(redis.call('HMGET', job.key, args.kind .. ':' .. number, args.kind .. '_gzip:' .. number)) }
