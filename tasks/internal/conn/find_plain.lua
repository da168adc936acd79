--include plain

-- Finds the newest tasks that are not adopted yet.
--args: queue text, state text, skip number

return find_plain(args.queue, args.state, args.skip, 'newest')
