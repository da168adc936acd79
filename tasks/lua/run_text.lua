--include lookup

-- Returns the output or the report of one run of a job, and its compressed form if it has one.
-- ARGV: id, spelling, 'log' or 'report', run number (0 for the latest)

local job, missing = find(ARGV[1], ARGV[2])
if not job then return missing end
local number = ARGV[4] ~= '0' and ARGV[4] or job.runs or '0'
return { 'ok', unpack(redis.call('HMGET', job.key, ARGV[3] .. ':' .. number, ARGV[3] .. '_gzip:' .. number)) }
