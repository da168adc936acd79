--include cutover_keys

-- Returns those of the ids whose jobs have left the old server.
--args: ids text...

local gone = {}
for id in args.ids do
  local _, is_gone = outdated_until(id, '')
  if is_gone then gone[#gone + 1] = id end
end
return gone
