--include claim plain

-- Returns claim()'s answer. If a plain task is next, what find_plain() sees there comes with it.
-- ARGV: as claim() reads them

local queue, foreign = ARGV[2], tonumber(ARGV[8])
local answer = claim(1)
if answer[1] == 'plain' then answer[2] = find_plain(queue, 'pending', foreign, 'oldest') end
return answer
