--include folder_keys

-- Forgets held files that have been put away.
-- ARGV: folder, holder, job ids

for at = 3, #ARGV do
  if redis.call('GET', hold_key(ARGV[at])) == ARGV[2] then
    redis.call('DEL', hold_key(ARGV[at]))
    redis.call('HDEL', files_key(ARGV[1]), ARGV[at])
  end
end
return 1
