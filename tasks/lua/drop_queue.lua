--include listing

-- Unlists a queue, or says what it still has. Asynq's own check overlooks
-- completed and grouped tasks, and is a step apart from its removal.
-- ARGV: queue, the statuses

local queue = ARGV[1]
if has_tasks(queue) then return 'tasks' end
for at = 2, #ARGV do
  if redis.call('EXISTS', status_list(queue, ARGV[at])) == 1 then return 'jobs' end
end
unlist(queue)
return 'ok'
