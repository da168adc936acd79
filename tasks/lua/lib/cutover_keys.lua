-- The keys of a gateway that stands in front of an old server.

local IDENTITY = 'jobgate:identity' -- string: tells this store from any other

-- A string that expires: who is changing a job id on both servers.
local function id_lock(id) return 'jobgate:lock:' .. id end

-- A hash: for a job's id with a row version behind it (see RowVersion in legacy.go), the
-- last change, in milliseconds, up to which such rows are outdated. The plain version
-- is '', and GONE behind its time says that the job has left, and no row of it counts.
local OLD_ROWS, GONE = 'jobgate:old-rows', '+'

local function outdated_until(id, version)
  local updated, mark = string.match(redis.call('HGET', OLD_ROWS, id .. version) or '', '^(%-?%d+)(.*)$')
  return updated, mark == GONE
end

local function outdate_row(id, version, updated)
  local noted = outdated_until(id, version)
  if not noted or tonumber(noted) < tonumber(updated) then redis.call('HSET', OLD_ROWS, id .. version, updated) end
end
