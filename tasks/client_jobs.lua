--include clock index

-- Lists a page of a user token's jobs, oldest first. Returns the next cursor
-- ('' at the end) and the ids.
--args: token_digest text, cursor text

local PAGE, list = 1000, token_list(args.token_digest)

local ids, last = redis.call('ZRANGEBYSCORE', list, args.cursor, '+inf', 'LIMIT', '0', int(PAGE)), nil
if #ids == 0 then return { '', {} } end
if #ids == PAGE then
  -- Equal times stay on one page, so a time alone resumes it.
  last = int(tonumber(redis.call('ZSCORE', list, ids[PAGE])))
  local past_the_page = false
  for _, id in ipairs(redis.call('ZRANGEBYSCORE', list, last, last)) do
    if past_the_page then ids[#ids + 1] = id end
    past_the_page = past_the_page or id == ids[PAGE]
  end
end

local entries, keys, prefixes = redis.call('HMGET', IDS, unpack(ids)), {}, {}
for i = 1, #ids do
  local entry = entries[i] or ''
  prefixes[entry] = prefixes[entry] or task_key(entry_queue(entry), '')
  keys[i] = prefixes[entry] .. ids[i]
end

-- The Inspector deletes tasks without telling the index.
if redis.call('EXISTS', unpack(keys)) < #keys then
  local present = {}
  for i, id in ipairs(ids) do
    if redis.call('EXISTS', keys[i]) == 1 then
      present[#present + 1] = id
    elseif entries[i] then
      forget(id, entries[i])
    else
      redis.call('ZREM', list, id)
    end
  end
  ids = present
end
return { last and '(' .. last or '', ids }
