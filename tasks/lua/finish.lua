--include parts claim arguments

-- Ends a run. Returns 1 if its outcome is stored, now or by an earlier call, and the
-- answer to the claim that may follow.
-- ARGV: run token, optional percent, optional note, output, job id,
--       outcome, optional metadata, error id, error, 1 for no retry, retry delay in ms,
--       CPU time in ms, peak memory, optional next type, that type's queue, max types,
--       1 to return the job to the back of its queue, the job id as the store spells a GUID,
--       report, how many parts the run has added, then perhaps the arguments of claim()

--seldom
local function end_otherwise(job, ending, final, next_type, next_queue)
  if ending.outcome == 'aborted' then
    become_aborted(job)
  elseif ending.outcome == 'failed' then
    fail(job, ending.error_id, ending.error, final, tonumber(ARGV[11]))
  elseif ending.outcome == 'returned' then
    amend(job, { attempts = job.attempts - 1, worker = false, machine = false, note = false })
    become_new(job, ARGV[17] == '1' and enqueue_last or enqueue_by_age)
  else
    -- An abort that came during the run applies to the next stage.
    local abort = { abort = job.abort, abort_reason = job.abort_reason }
    start_over(job)
    amend(job, abort)
    if next_type then set_type(job, next_queue, next_type) end
    move_to(job, next_queue)
    -- Last, or a job that keeps passing itself on would hold up its queue.
    become_new(job, enqueue_last)
  end
end

local function finish()
  local run = load_run(ARGV[1])
  -- The claim that this call gives up may still be on its way.
  if not run and not is_spent(ARGV[1]) then spend(ARGV[1]) end
  -- A caller that reuses its tokens may repeat this call during a later run.
  if not run or ARGV[5] ~= '' and run.id ~= ARGV[5] and run.id ~= ARGV[18] then
    local job = find_indexed(ARGV[5]) or find_indexed(ARGV[18])
    return job and on_demand(job, 'ended') == ARGV[1] and 1 or 0
  end
  close_run(run)
  local job = job_of(run)
  if not job or not end_run(job) then return 0 end

  local ending = { outcome = ARGV[6], cpu_ms = tonumber(ARGV[12]), peak_memory = tonumber(ARGV[13]) }
  if ARGV[19] ~= '' then ending.report = ARGV[19] end
  local parts = ending.outcome == 'completed' and tonumber(ARGV[20]) or 0
  local metadata, final, next_type = optional(ARGV[7]), ARGV[10] == '1', optional(ARGV[14])
  local next_queue = next_type and ARGV[15] or job.queue
  local refusal = ending.outcome == 'passed_on' and next_type and obstacle(job, next_queue, ARGV[16])
  if refusal then
    ending.outcome, ending.error_id, final, metadata = 'failed', ERROR_NOT_PASSED_ON, true, nil
    ending.error = 'The job could not pass itself on to type ' .. next_type .. ': ' ..
      (refusal == 'duplicate' and 'that queue holds another task with this id.'
        or 'the store holds ' .. ARGV[16] .. ' job types already (limits.types).')
  elseif parts > 0 and redis.call('LLEN', held_parts(run.token)) ~= parts then
    ending.outcome, ending.error_id, parts, metadata = 'failed', ERROR_PARTS, 0, nil
    ending.error = 'The store lost some of the parts that the job added, so none was queued.'
  elseif ending.outcome == 'failed' then
    ending.error_id, ending.error = ARGV[8], ARGV[9]
  end

  store_progress(job, optional(ARGV[2]), optional(ARGV[3]), ARGV[4])
  write_history(job, ending)
  redis.call('HSET', job.key, 'ended', run.token)
  if metadata and ending.outcome ~= 'returned' then set_metadata(job, metadata) end

  if parts > 0 then
    fleet().await_parts(job, run.token, parts)
  elseif ending.outcome == 'completed' then
    become_completed(job)
  else
    end_otherwise(job, ending, final, next_type, next_queue)
  end
  if job.parent then fleet().part_changed(job.id, job.parent, job) end
  return 1
end

local stored = finish()
local answer = ARGV[21] and claim(21)
-- Nobody asks again with this token, so a late copy of the call must take nothing.
if answer and answer[1] ~= 'ok' and not is_spent(ARGV[21]) then spend(ARGV[21]) end
return { stored, answer }
