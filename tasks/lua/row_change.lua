--include cutover_keys

-- Notes which saved rows of a job a change on the old server has outdated.
-- ARGV: id; the row's last change before this one; 1 if the job is gone from there;
--       the row's version now; its outdated versions

local id, updated, is_gone, current = ARGV[1], ARGV[2], ARGV[3] == '1', ARGV[4]

for i = 5, #ARGV do outdate_row(id, ARGV[i], updated) end
-- The plain version always gets a later time, but the others can come back as they were.
if current ~= '' then redis.call('HDEL', OLD_ROWS, id .. current) end
set_row_gone(id, is_gone)
return 1
