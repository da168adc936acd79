--include cutover_keys

-- Returns the next cursor, and a page of the notes on an old server's rows.
--args: cursor text

return redis.call('HSCAN', OLD_ROWS, args.cursor, 'COUNT', '1000')
