--include keys

-- Returns a page of the ids in one of Asynq's lists, counted from its back.
--args: queue text, state text, group text, first digits, last digits

local state = args.state
local command = (state == 'pending' or state == 'active') and 'LRANGE' or 'ZREVRANGE'
return redis.call(command, queue_key(args.queue, state == 'aggregating' and 'g:' .. args.group or state), args.first, args.last)
