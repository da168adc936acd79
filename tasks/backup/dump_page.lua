--include keys clock

-- Lists the next jobs, oldest first. A job keeps its added time, and one call sees
-- every list at one moment, so a walk meets each job once whatever happens to it.
-- Returns the next cursor ('' at the end), how many jobs are left with these, and
-- for each list that has some of them its ids and scores.
--args: oldest text, newest text   added times, as bounds of a range
--   statuses text, queues text...   statuses have commas between; no queue means all

local PAGE = 400

-- Keeps the lists that have jobs up to a bound, and finds the one with most.
local function count_until(lists, bound)
  local kept, total, longest, most = {}, 0, nil, 0
  for _, list in ipairs(lists) do
    local count = redis.call('ZCOUNT', list, args.oldest, bound)
    if count > 0 then kept[#kept + 1], total = list, total + count end
    if count > most then longest, most = list, count end
  end
  return kept, total, longest, most
end

local all, queues = {}, { unpack(args.queues) }
for _, queue in ipairs(queues[1] and queues or redis.call('HKEYS', TYPES)) do
  for status in string.gmatch(args.statuses, '[^,]+') do all[#all + 1] = status_list(queue, status) end
end

local lists, total, longest, most = count_until(all, args.newest)
local left, bound = total, args.newest
while total > 2 * PAGE do
  -- The longest list's share of a page tells about where the page ends.
  local share = int(math.floor(PAGE * most / total))
  local last = redis.call('ZRANGEBYSCORE', longest, args.oldest, bound, 'WITHSCORES', 'LIMIT', share, '1')
  local nearer = int(tonumber(last[2]))
  if nearer == bound then break end
  bound = nearer
  lists, total, longest, most = count_until(lists, bound)
end

local page = {}
for i, list in ipairs(lists) do page[i] = redis.call('ZRANGEBYSCORE', list, args.oldest, bound, 'WITHSCORES') end
return { total < left and '(' .. bound or '', left, page }
