--include cutover_keys

-- Locks job ids, all or none, and returns 1 if it did.
--args: holder text, lease_ms digits, ids text...

for id in args.ids do
  if (redis.call('GET', id_lock(id)) or args.holder) ~= args.holder then return 0 end
end
for id in args.ids do redis.call('SET', id_lock(id), args.holder, 'PX', args.lease_ms) end
return 1
