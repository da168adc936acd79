--include runs

-- Shares a machine's cores among its queues, oldest job first. A queue whose job
-- does not fit yet keeps a reservation, so smaller jobs cannot starve it.

local ALONE = 1000000 -- as in claim.go

-- A worker that is refused asks again within a second. One that stops asking loses its reservation.
local RESERVED_MS = 3000

local function reservation_of(run) return (run.cores == ALONE and 'alone/' or 'some/') .. run.queue end

local function reserve_cores(run)
  redis.call('ZADD', reservations_key(run.machine), int(now_ms() + RESERVED_MS), reservation_of(run))
  redis.call('PEXPIRE', reservations_key(run.machine), int(RESERVED_MS))
end

local function cancel_reservation(run) redis.call('ZREM', reservations_key(run.machine), reservation_of(run)) end

-- Between queues, a job's age counts from when it last joined its own. Otherwise one
-- that keeps passing itself on would be the oldest for ever.
local function waiting_rank(added, part, pending_since)
  return added and rank(math.max(tonumber(added), tonumber(string.sub(pending_since or '0000', 1, -4))), part)
end

local function next_rank(queue)
  local id = not is_paused(queue) and redis.call('LINDEX', queue_key(queue, 'pending'), '-1')
  return id and waiting_rank(unpack(redis.call('HMGET', task_key(queue, id), 'added', 'part', 'pending_since')))
end

-- A job that takes no cores yields only when the job that goes first must be alone.
--seldom
local function yields_to_any(reservations, run, job)
  local first, first_kind
  for _, reservation in ipairs(reservations) do
    local kind, queue = string.match(reservation, '^(%l+)/(.*)$')
    local other = queue ~= run.queue and next_rank(queue)
    if other and other < (first or waiting_rank(job.added, job.part, job.pending_since)) then first, first_kind = other, kind end
  end
  return first and (run.cores > 0 or first_kind == 'alone')
end

local function must_yield(run, job)
  local reservations = redis.call('ZRANGEBYSCORE', reservations_key(run.machine), int(now_ms()), '+inf')
  return reservations[1] and yields_to_any(reservations, run, job)
end

local function fits(run, runs, cores_in_use, machine_cores)
  if run.cores == ALONE then return runs == 0 end
  return cores_in_use < ALONE and (run.cores == 0 or cores_in_use + run.cores <= machine_cores)
end
