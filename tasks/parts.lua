--include lookup

-- Lists the first failed parts of a fleet job, and then its open ones.
--args: id text, spelling text

local job, missing = find(args.id, args.spelling)
if not job then return missing end
local ids = {}
for id in string.gmatch(on_demand(job, 'failed_parts') or '', '%S+') do ids[#ids + 1] = id end
if job.split then
  for _, id in ipairs(redis.call('ZRANGE', open_parts(job.split), '0', int(999 - #ids))) do ids[#ids + 1] = id end
end
return { 'ok', ids }
