--include cutover_keys

-- Frees those of the job ids that the holder still has.
--args: holder text, ids text...

for id in args.ids do
  if redis.call('GET', id_lock(id)) == args.holder then redis.call('DEL', id_lock(id)) end
end
return 1
