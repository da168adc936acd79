--include parts claim

-- Ends a run. Returns 1 if its outcome is stored, now or by an earlier call, and the
-- answer to the claim that may follow.
--args: token text, progress progress   see lib/runs.lua
--   id text, spelling text   the job's, or ''
--   outcome text, metadata optional, report optional, cpu_ms number, peak_memory number
--   parts number   completed: how many the run has added
--   error_id digits, error text, no_retry flag, retry_delay_ms number   failed
--   next_type optional, next_queue text, max_types number   passed_on
--   to_back flag   returned: to the back of its queue
--   next_claim request...   none or one; see lib/claim.lua

--seldom
local function end_otherwise(job, ending, final, next_queue)
  if ending.outcome == 'aborted' then
    become_aborted(job)
  elseif ending.outcome == 'failed' then
    fail(job, ending.error_id, ending.error, final, args.retry_delay_ms)
  elseif ending.outcome == 'returned' then
    amend(job, { attempts = job.attempts - 1, worker = false, machine = false, note = false })
    become_new(job, args.to_back and enqueue_last or enqueue_by_age)
  else
    -- An abort that came during the run applies to the next stage.
    local abort = { abort = job.abort, abort_reason = job.abort_reason }
    start_over(job)
    amend(job, abort)
    if args.next_type then set_type(job, next_queue, args.next_type) end
    move_to(job, next_queue)
    -- Last, or a job that keeps passing itself on would hold up its queue.
    become_new(job, enqueue_last)
  end
end

local function finish()
  local run = load_run(args.token)
  -- The claim that this call gives up may still be on its way.
  if not run and not is_spent(args.token) then spend(args.token) end
  -- A caller that reuses its tokens may repeat this call during a later run.
  if not run or args.spelling ~= '' and run.id ~= args.spelling and run.id ~= args.id then
    local job = find_indexed(args.spelling) or find_indexed(args.id)
    return job and on_demand(job, 'ended') == args.token and 1 or 0
  end
  close_run(run)
  local job = job_of(run)
  if not job or not end_run(job) then return 0 end

  local ending = { outcome = args.outcome, cpu_ms = args.cpu_ms, peak_memory = args.peak_memory, report = args.report }
  local parts = ending.outcome == 'completed' and args.parts or 0
  local metadata, final, next_type = args.metadata, args.no_retry, args.next_type
  local next_queue = next_type and args.next_queue or job.queue
  local refusal = ending.outcome == 'passed_on' and next_type and queue_refusal(job, next_queue, args.max_types)
  if refusal then
    ending.outcome, ending.error_id, final, metadata = 'failed', ERROR_NOT_PASSED_ON, true, nil
    ending.error = 'The job could not pass itself on to type ' .. next_type .. ': ' ..
      (refusal == 'duplicate' and 'that queue holds another task with this id.'
        or 'the store holds ' .. args.max_types .. ' job types already (limits.types).')
  elseif parts > 0 and redis.call('LLEN', unqueued_parts(run.token)) ~= parts then
    ending.outcome, ending.error_id, parts, metadata = 'failed', ERROR_PARTS, 0, nil
    ending.error = 'The store lost some of the parts that the job added, so none was queued.'
  elseif ending.outcome == 'failed' then
    ending.error_id, ending.error = args.error_id, args.error
  end

  store_progress(job, args.progress)
  write_history(job, ending)
  redis.call('HSET', job.key, 'ended', run.token)
  if metadata and ending.outcome ~= 'returned' then set_metadata(job, metadata) end

  if parts > 0 then
    fleet().await_parts(job, run.token, parts)
  elseif ending.outcome == 'completed' then
    become_completed(job)
  else
    end_otherwise(job, ending, final, next_queue)
  end
  if job.parent then fleet().part_changed(job.id, job.parent, job) end
  return 1
end

local stored, answer = finish(), nil
for request in args.next_claim do
  answer = claim(request)
  -- Nobody asks again with this token, so a late copy of the call must take nothing.
  if answer[1] ~= 'ok' and not is_spent(request.token) then spend(request.token) end
end
return { stored, answer }
