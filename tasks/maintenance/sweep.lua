--include lookup

-- Checks one page of the index against the tasks, and returns the next cursor.
--args: cursor text

-- Most of an index is finished jobs that nothing has touched, which a glance shows.
local function at_rest(id, entry)
  local queue, status = read_entry(entry)
  if not FINAL[status] then return false end
  local stored = redis.call('HMGET', task_key(queue, id), 'state', 'status')
  return stored[1] == FINAL[status] and stored[2] == status
end

local page = redis.call('HSCAN', IDS, args.cursor, 'COUNT', '200')
for i = 1, #page[2], 2 do
  local id, entry = page[2][i], page[2][i + 1]
  if not at_rest(id, entry) then
    local job = find_indexed(id)
    -- After a repair, a mismatch of the same size is a new one.
    if not job or job.entry ~= entry then redis.call('DEL', DRIFT) end
  end
end
return page[1]
