--include queue

-- Copies finished jobs under new ids, ten times as fast as running them.
--args: copies copy...
--each copy: original text, id text

local added, originals = math.max(tonumber(redis.call('HGET', STATE, 'added')), now_us()), {}
for copy in args.copies do
  local from, id = copy.original, copy.id
  if not originals[from] then
    originals[from] = load_job(entry_queue(redis.call('HGET', IDS, from)), from)
    originals[from].before, originals[from].after = string.match(message(originals[from]), '^(.*)' .. string.gsub(from, '%-', '%%-') .. '(.*)$')
  end
  local original = originals[from]
  local job = { id = id, queue = original.queue, key = task_key(original.queue, id) }
  added = added + 1
  redis.call('COPY', original.key, job.key)
  redis.call('HSET', job.key, 'added', int(added), 'msg', original.before .. id .. original.after)
  if original.state == 'archived' then archive(job) else park(job, 'completed', now_ms() / 1000 + FOREVER) end
  reindex(id, nil, original.entry, int(added))
end
return redis.call('HSET', STATE, 'added', int(added))
