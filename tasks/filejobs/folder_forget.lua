--include folder_keys

-- Forgets locked files that have been put away.
--args: folder text, holder text, ids text...

for id in args.ids do
  if redis.call('GET', file_lock(id)) == args.holder then
    redis.call('DEL', file_lock(id))
    redis.call('HDEL', files_key(args.folder), id)
  end
end
return 1
