--include transitions

-- Finds jobs, and brings each in line with what other Asynq tools did to it.

local function reconcile_archived(job)
  local msg = message(job)
  local failed_at = number_field(msg, MSG.failed_at)
  archive(job)
  if not job.abort and failed_at ~= math.floor((job.failed or 0) / 1000) then
    update(job, {
      status = 'Failed', percent = false, failed = failed_at * 1000,
      error_id = ERROR_OTHER_TOOL, error = text_field(msg, MSG.error),
    })
  else
    update(job, { status = 'Aborted', abort = '1', abort_reason = job.abort_reason or 'Archived through Asynq.' })
  end
end

--seldom
local function repair(job)
  if job.run then amend(job, { run = false }) end
  if job.split then
    if job.state == 'pending' then
      take_out(job)
      park_for_parts(job)
    end
    if job.state == 'scheduled' then return end
    amend(job, { split = false })
  end
  if job.reset_to then
    take_out(job)
    resume_after_reset(job)
  elseif job.state == 'completed' then
    if job.status == 'Completed' then return end
    update(job, { status = 'Completed', percent = 100, completed = number_field(message(job), MSG.completed_at) * 1000 })
  elseif job.state == 'archived' then
    if job.status ~= 'Failed' and job.status ~= 'Aborted' then reconcile_archived(job) end
  else
    local was = job.status
    if FINAL[was] then start_over(job) end
    if job.state == 'active' then
      if job.status ~= 'Started' then update(job, { status = 'Started', started = now_ms() }) end
    elseif job.abort then
      take_out(job)
      become_aborted(job)
    elseif was then
      update(job, { status = false, percent = false })
    end
  end
end

-- Status follows Asynq's state, which the Inspector or a stock Server may have changed.
local function reconcile(job)
  if job.run and job.state == 'active' then return end
  local in_line = FINAL[job.status] == job.state or job.state == 'pending' and not (job.status or job.abort)
  if not in_line or job.run or job.split or job.reset_to then repair(job) end
end

-- What adoption needs to know of a plain task. Only Go can fold its names.
local function describe_plain(job, msg)
  return { job.queue, job.id, text_field(msg, MSG.type), user_token(msg) }
end

local function find_indexed(id)
  local entry = redis.call('HGET', IDS, id)
  if not entry then return nil end
  local job = load_job(entry_queue(entry), id, entry)
  if not (job and job.added) then return forget(id, entry) end
  reconcile(job)
  return job
end

--seldom
local function find_unindexed(id, spelling)
  local plain = {}
  for _, queue in ipairs(redis.call('SMEMBERS', QUEUES)) do
    if redis.call('EXISTS', task_key(queue, id), task_key(queue, spelling)) > 0 then
      local job = load_job(queue, id) or load_job(queue, spelling)
      if job and job.added then
        index(job)
        reconcile(job)
        return job
      elseif job then
        plain[#plain + 1] = describe_plain(job, message(job))
      end
    end
  end
  return nil, { 'missing', plain }
end

-- Finds a job by its id as the store spells it, or as the caller did. Failing that, the second result
-- describes the plain tasks with that id, to be adopted before the next try.
local function find(id, spelling)
  local job = find_indexed(id) or (spelling ~= id and find_indexed(spelling))
  if job then return job end
  return find_unindexed(id, spelling)
end

-- As find, for the one task that a queue has in a state. Other queues may hold its id too.
local function find_listed(queue, state, id)
  local job = load_job(queue, id)
  if job and job.added then reconcile(job) end
  if not job or job.state ~= state or job.queue ~= queue then return nil, { 'missing', {} } end
  if job.added then return job end
  return nil, { 'missing', { describe_plain(job, message(job)) } }
end

-- As find, for a change that is meant only for some statuses ('' for any), or
-- for one of Asynq's lists, given as state/queue.
local function find_in(id, spelling, statuses)
  local state, queue = string.match(statuses, '^(%l+)/(.*)$')
  if state then return find_listed(queue, state, spelling) end
  local job, missing = find(id, spelling)
  if job and statuses ~= '' and not string.find(statuses, (job.status or 'New') .. ',', 1, true) then
    return nil, { 'missing', {} }
  end
  return job, missing
end
