--include cutover_keys

-- Notes which saved rows of a job a change on the old server has outdated.
--args: id text, updated digits, is_gone flag   updated is the row's last change before this one
--   current text, outdated text...   versions of the row

for version in args.outdated do outdate_row(args.id, version, args.updated) end
-- The plain version always gets a later time, but the others can come back as they were.
if args.current ~= '' then redis.call('HDEL', OLD_ROWS, args.id .. args.current) end
local noted = outdated_until(args.id, '')
if noted or args.is_gone then redis.call('HSET', OLD_ROWS, args.id, (noted or '0') .. (args.is_gone and GONE or '')) end
return 1
