--include cutover_keys

-- Returns those of the ids in ARGV whose jobs have left the old server.

local gone = {}
for _, id in ipairs(ARGV) do
  local _, is_gone = outdated_until(id, '')
  if is_gone then gone[#gone + 1] = id end
end
return gone
