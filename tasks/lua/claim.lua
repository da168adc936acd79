--include claim plain

-- ARGV: as claim() reads them

local answer = claim(1)
if answer[1] == 'plain' then answer[2] = find_plain(ARGV[2], 'pending', tonumber(ARGV[8]), 'oldest') end
return answer
