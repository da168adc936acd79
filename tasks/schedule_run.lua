--include firing once

-- Adds a job of a schedule now. Returns a verdict and a job's id.
--args: digest text, id text, max_types number

return once(function()
  if not is_live(args.digest) then return { 'missing' } end
  return { add_scheduled_job(args.digest, args.id, false, args.max_types) }
end)
