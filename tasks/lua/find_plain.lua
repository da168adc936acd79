--include plain

-- Finds the newest tasks that are not adopted yet.
-- ARGV: queue, state, tasks to pass over

return find_plain(ARGV[1], ARGV[2], tonumber(ARGV[3]), 'newest')
