--include lookup cores

-- Hands the oldest waiting job of a queue to a new run.
--each request: token text, queue text, worker text, machine text   machine is the worker's digest
--   lease_ms number, max_attempts digits, status text
--   foreign number   how many tasks to pass over
--   most_in_fleet number, most_of_type number, most_on_machine number   runs; 0 for no limit
--   cores number, machine_cores number   of a job, and of the machine
--   store_full flag   too full for more output

local function handed_out(job, is_last)
  return { 'ok', record(job), now_ms(), job.waited or on_demand(job, 'waited'), is_last and 1 or 0 }
end

-- Answers a claim that was sent before, unless its job has been taken away since.
--seldom
local function repeated_claim(run, earlier)
  if earlier.queue ~= run.queue or earlier.machine ~= run.machine then return { 'token in use' } end
  local job = job_of(earlier)
  if job and not job.reset_to then
    extend_lease(earlier, job)
    return handed_out(job)
  end
  -- Its worker may be running the job, so only a finish ends a spent token's run.
  if is_spent(run.token) then return { 'token spent' } end
  close_run(earlier)
  if job then end_run(job) end
end

-- A store that holds only waiting jobs still runs one, so that its client can read and delete it.
--seldom
local function can_free_memory()
  local keys = { RUNS }
  for status in pairs(FINAL) do keys[#keys + 1] = status_list(EVERY_TYPE, status) end
  return redis.call('EXISTS', unpack(keys)) > 0
end

local function claim(request)
  local token, queue, foreign = request.token, request.queue, request.foreign
  local run = { token = token, queue = queue, machine = request.machine, lease = request.lease_ms, cores = request.cores }
  local earlier = load_run(token)
  local repeated = earlier and repeated_claim(run, earlier)
  if repeated then return repeated end
  if is_spent(token) then return { 'token spent' } end

  if run.cores > 0 then reserve_cores(run) end
  local pending = queue_key(queue, 'pending')
  local next_two = redis.call('LRANGE', pending, int(-2 - foreign), int(-1 - foreign))
  run.id = next_two[#next_two]
  if not run.id then return { 'empty' } end
  if is_paused(queue) then return { 'paused' } end
  if request.store_full and can_free_memory() then return { 'store full' } end

  local counters = slot_counters(run)
  local taken = redis.call('HMGET', SLOTS, counters[1], counters[2], counters[3], cores_counter(run))
  local function full(counter, most) return most > 0 and tonumber(taken[counter] or 0) >= most end
  local own_limit = full(1, request.most_in_fleet) and 'fleet full' or full(2, request.most_of_type) and 'type full'
  if own_limit then
    if run.cores > 0 then cancel_reservation(run) end
    return { own_limit }
  end
  if full(3, request.most_on_machine) then return { 'machine full' } end

  local job = load_job(queue, run.id)
  if not job or job.state ~= 'pending' or not job.added and redis.call('HEXISTS', job.key, 'msg') == 0 then
    redis.call('LREM', pending, '-1', run.id)
    return { 'again' }
  end
  if not job.added then return { 'plain' } end
  reconcile(job)
  if job.state ~= 'pending' or job.queue ~= queue then return { 'again' } end
  if not fits(run, tonumber(taken[3] or 0), tonumber(taken[4] or 0), request.machine_cores) or must_yield(run, job) then
    return { 'cores full' }
  end

  redis.call('LREM', pending, '-1', job.id)
  redis.call('LPUSH', queue_key(queue, 'active'), job.id)
  open_run(run)
  extend_lease(run, job)
  update(job, {
    state = 'active', pending_since = false, status = request.status, run = token,
    worker = request.worker, machine = run.machine, started = request.status == 'Started' and now_ms() or nil,
    runs = (job.runs or 0) + 1, attempts = (job.attempts or 0) + 1, max_attempts = job.own_attempts or request.max_attempts,
    waited = job.pending_since and math.max(now_us() - string.sub(job.pending_since, 1, -4), 0) or 0,
  })
  return handed_out(job, #next_two == 1)
end
