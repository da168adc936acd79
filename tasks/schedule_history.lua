--include schedules

-- Lists a schedule's firings, newest first, and the cursor of the rest.
--args: digest text, newest text, page_size number   newest is an added time, as a range's bound

if not is_live(args.digest) then return { 'missing' } end
return { 'ok', list_firings(args.digest, args.newest, args.page_size) }
