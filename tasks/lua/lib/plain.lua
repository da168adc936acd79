--include lookup

-- Looks through a page of a queue, from its 'oldest' or 'newest' end, for tasks that are
-- not adopted yet. Returns how many tasks it looked at, and describes the plain ones.
--seldom
local function find_plain(queue, state, skip, from)
  local PAGE, MOST_BYTES = 200, 8 * 1024 * 1024
  local command = (state == 'pending' or state == 'active') and 'LRANGE' or 'ZRANGE'
  local from_right = from == 'oldest'
  local first = from_right and -skip - PAGE or skip
  local ids = redis.call(command, queue_key(queue, state), int(first), int(first + PAGE - 1))

  local plain, bytes = {}, 0
  for seen = 1, #ids do
    local id = ids[from_right and #ids + 1 - seen or seen]
    local key = task_key(queue, id)
    local msg = redis.call('HEXISTS', key, 'added') == 0 and redis.call('HGET', key, 'msg')
    if msg then
      plain[#plain + 1] = describe_plain({ queue = queue, id = id }, msg)
      bytes = bytes + #msg
      if bytes > MOST_BYTES then return { seen, plain } end
    end
  end
  return { #ids, plain }
end
