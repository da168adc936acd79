--include listing

-- Unlists a queue, or says what it still has. Asynq's own check overlooks
-- completed and grouped tasks, and is a step apart from its removal.
--args: queue text, statuses text...

if has_tasks(args.queue) then return 'tasks' end
for status in args.statuses do
  if redis.call('EXISTS', status_list(args.queue, status)) == 1 then return 'jobs' end
end
unlist(args.queue)
return 'ok'
