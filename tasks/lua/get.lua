--include lookup

-- Reads jobs, and returns a reply for each until the replies grow long.
-- ARGV: the most bytes of metadata to return of a job ('' for all), then for
--       each job: id, the id as the caller spelt it

local MOST_BYTES = 4 * 1024 * 1024

--seldom
local function cut(msg, length)
  return edited(msg, { [MSG.payload] = text_field(msg, MSG.payload, length) })
end

local preview, replies, bytes = tonumber(ARGV[1]), {}, 0
for at = 2, #ARGV, 2 do
  local job, reply = find(ARGV[at], ARGV[at + 1])
  if job then
    local msg = message(job)
    bytes = bytes + #msg
    reply = record(job, preview and #msg > preview and cut(msg, preview) or msg)
  else
    -- It was looked for in every queue.
    bytes = bytes + MOST_BYTES / 25
  end
  replies[#replies + 1] = reply
  if bytes > MOST_BYTES then break end
end
return replies
