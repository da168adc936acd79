--include keys clock cutover_keys

-- Pauses queues and schedules, and stores the next firing of each schedule that has none,
-- and each note on an old server's row that the store lacks.
--args: queues text..., schedules schedule..., old_rows note...
--each note: field text, value text
--each schedule: digest text, definition text, paused flag, timing text, next digits   0 for no next firing

for queue in args.queues do
  redis.call('SETNX', queue_key(queue, 'paused'), int(now_s()))
  redis.call('SADD', QUEUES, queue)
end
for schedule in args.schedules do
  local key = schedule_key(schedule.digest)
  redis.call('ZADD', SCHEDULES, 'NX', '0', schedule.digest)
  redis.call('HSETNX', key, 'definition', schedule.definition)
  if schedule.paused then redis.call('HSET', key, 'paused', '1') end
  if schedule.next ~= '0' and redis.call('HSETNX', key, 'next', schedule.next) == 1 then redis.call('HSET', key, 'timing', schedule.timing) end
end
for note in args.old_rows do redis.call('HSETNX', OLD_ROWS, note.field, note.value) end
return 'ok'
