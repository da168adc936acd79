--include claim plain

-- Returns claim()'s answer. If a plain task is next, what find_plain() sees there comes with it.
--args: request request   see lib/claim.lua

local request = args.request
local answer = claim(request)
if answer[1] == 'plain' then answer[2] = find_plain(request.queue, 'pending', request.foreign, 'oldest') end
return answer
