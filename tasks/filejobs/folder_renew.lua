--include folder_keys

-- Extends locks on files, all or none. Returns 1 if the holder still had them all.
--args: holder text, lease_ms digits, ids text...

for id in args.ids do
  if redis.call('GET', file_lock(id)) ~= args.holder then return 0 end
end
for id in args.ids do redis.call('PEXPIRE', file_lock(id), args.lease_ms) end
return 1
