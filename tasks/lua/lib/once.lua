--include keys

-- go-redis sends a script again when its reply is lost. A request stream carries one call at
-- a time and numbers them, so one idempotency record a stream is enough to repeat the answer.
--args: stream text, sequence digits

-- Work returns a list of a verdict and its subject. A missing job gets no record, as nothing has changed.
local function once(work)
  local key = idempotency_key(args.stream)
  local sequence, verdict, subject = string.match(redis.call('GET', key) or '', '^(%d+)/([^/]*)/(.*)$')
  if sequence and tonumber(sequence) >= tonumber(args.sequence) then return { verdict, subject } end
  local reply = work()
  if reply[1] ~= 'missing' then
    redis.call('SET', key, args.sequence .. '/' .. reply[1] .. '/' .. (reply[2] or ''), 'EX', '600')
  end
  return reply
end
