--include lookup

-- Reads jobs, and returns a reply for each until the replies grow long.
--args: preview number, jobs wanted...   preview is the most bytes of metadata, or 0 for all
--each wanted: id text, spelling text

local MOST_BYTES = 4 * 1024 * 1024

--seldom
local function cut(msg, length)
  return edited(msg, { [MSG.payload] = text_field(msg, MSG.payload, length) })
end

local preview, replies, bytes = args.preview, {}, 0
for wanted in args.jobs do
  local job, reply = find(wanted.id, wanted.spelling)
  if job then
    local msg = message(job)
    bytes = bytes + #msg
    reply = record(job, preview > 0 and #msg > preview and cut(msg, preview) or msg)
  else
    -- It was looked for in every queue.
    bytes = bytes + MOST_BYTES / 25
  end
  replies[#replies + 1] = reply
  if bytes > MOST_BYTES then break end
end
return replies
