--include schedules

-- Describes the schedules of live gateways, each with its latest firing.
--args: only text   a digest, or '' for all

local found = {}
for _, digest in ipairs(args.only ~= '' and { args.only } or redis.call('ZRANGEBYSCORE', SCHEDULES, int(now_ms()), '+inf')) do
  if is_live(digest) then
    local fields = redis.call('HMGET', schedule_key(digest), 'definition', 'next', 'paused', 'skipped', 'skipped_at')
    found[#found + 1] = { fields[1], fields[2], fields[3] or '', fields[4] or '', fields[5] or '', (list_firings(digest, '+inf', 1)) }
  end
end
return found
