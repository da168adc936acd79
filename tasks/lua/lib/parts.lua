--include lookup control create

-- A fleet job's parts. A run stores their metadata under its token, and they
-- count only once that run has completed, so a run that is lost doubles none.
-- They then become jobs a window at a time. A part that completes is removed.
--
-- A fleet job that is reset runs every part anew, so the reset removes the old ones.
-- If another Asynq tool ran it again, its next split does. These fields of its hash serve that:
--
--   failed_parts                   the ids of the first parts that failed
--   more_failed, more_failed:N     how many more did, and the id of each
--   stopping_runs                  the tokens of removed parts' runs, which may not have ended yet

--seldom
local function fleet()
  -- A window holds this many parts besides those that run, and is refilled at half.
  local WINDOW, WINDOW_BYTES, FAILURES_LISTED = 256, 1024 * 1024, 100

  local function read_counts(parent)
    local total, completed, failed = string.match(parent.parts, '^(%d+)/(%d+)/(%d+)$')
    return { total = tonumber(total), completed = tonumber(completed), failed = tonumber(failed) }
  end

  -- The GUID's version keeps it apart from the id of a file's job.
  local function part_id(token, number)
    local shape = '^(........)(....)(...)(....)(............).*'
    return (string.gsub(redis.sha1hex(token .. '/' .. number), shape, '%1-%2-5%3-%4-%5'))
  end

  local function append(parent, field, word)
    redis.call('HSET', parent.key, field, (on_demand(parent, field) or '') .. word .. ' ')
  end

  local function remove_part(parent, id)
    local part = find_indexed(id)
    if not (part and part.parent) then return end
    if parent and part.run then append(parent, 'stopping_runs', part.run) end
    delete(part)
  end

  local function old_parts_running(parent)
    for token in string.gmatch(on_demand(parent, 'stopping_runs') or '', '%S+') do
      if load_run(token) then return true end
    end
    redis.call('HDEL', parent.key, 'stopping_runs')
    return false
  end

  -- Removes the parts that were counted as failed, whatever has become of them since.
  -- Returns false if there are too many for one call.
  local function remove_failed_parts(parent)
    local more = tonumber(on_demand(parent, 'more_failed') or 0)
    for number = more, math.max(more - WINDOW, 0) + 1, -1 do
      local field = 'more_failed:' .. int(number)
      remove_part(parent, on_demand(parent, field))
      redis.call('HDEL', parent.key, field)
    end
    if more > WINDOW then
      redis.call('HSET', parent.key, 'more_failed', int(more - WINDOW))
      return false
    end
    for id in string.gmatch(on_demand(parent, 'failed_parts') or '', '%S+') do remove_part(parent, id) end
    redis.call('HDEL', parent.key, 'failed_parts', 'more_failed')
    return true
  end

  local function release_parts(parent, counts)
    local unqueued, open = unqueued_parts(parent.split), open_parts(parent.split)
    local left = redis.call('LLEN', unqueued)
    local waiting = redis.call('ZCARD', open) - (redis.call('HGET', SLOTS, parent.queue .. '/') or 0)
    if left == 0 or waiting > WINDOW / 2 then return end
    if left == counts.total and (not remove_failed_parts(parent) or old_parts_running(parent)) then return end
    local template = edited(message(parent), {
      [MSG.payload] = false, [MSG.id] = false, [MSG.unique_key] = false,
      [MSG.retried] = false, [MSG.error] = false, [MSG.failed_at] = false,
    })
    local first, bytes, steps = counts.total - left + 1, 0, 0
    for number = first, math.min(first + WINDOW - math.max(waiting, 0) - 1, counts.total) do
      local id, metadata = part_id(parent.split, int(number)), redis.call('LPOP', unqueued)
      local part = create(parent.queue, id, {
        msg = template .. encoded(MSG.payload, metadata) .. encoded(MSG.id, id),
        parent = parent.id, part = number, no_type = parent.no_type, own_attempts = parent.own_attempts,
      })
      bytes, steps = bytes + #metadata + #template, steps + enqueue_by_age(part)
      redis.call('ZADD', open, part.part, id)
      if bytes > WINDOW_BYTES or steps > 2 * WINDOW then break end
    end
  end

  local function list_failure(parent, counts, id, part)
    counts.failed = counts.failed + 1
    if counts.failed == 1 then
      local cause = not part and 'was deleted.' or part.status == 'Aborted' and 'was aborted.'
        or 'failed: ' .. (part.error or '')
      amend(parent, { error_id = ERROR_PARTS, error = 'Part ' .. id .. ' ' .. cause })
    end
    if counts.failed <= FAILURES_LISTED then
      append(parent, 'failed_parts', id)
    else
      redis.call('HSET', parent.key, 'more_failed:' .. int(redis.call('HINCRBY', parent.key, 'more_failed', '1')), id)
    end
  end

  -- Counts a part that has ended or is gone, once.
  local function settle(parent, counts, id, part)
    if redis.call('ZREM', open_parts(parent.split), id) == 0 then return end
    if part and part.status == 'Completed' then
      counts.completed = counts.completed + 1
      remove(part)
    elseif part and part.status == 'Aborted' and parent.abort then
      remove(part)
    else
      list_failure(parent, counts, id, part)
    end
  end

  local function drop_split(token)
    redis.call('UNLINK', unqueued_parts(token), open_parts(token))
    redis.call('HDEL', SPLITS, token)
  end

  local function end_parent(parent, counts)
    drop_split(parent.split)
    take_out(parent)
    amend(parent, { split = false })
    if parent.abort then
      become_aborted(parent)
    elseif counts.failed > 0 then
      fail(parent, ERROR_PARTS, int(counts.failed) .. ' of ' .. int(counts.total) .. ' parts did not complete. ' .. parent.error, true)
    else
      become_completed(parent)
    end
  end

  -- Queues more parts, and shows the progress or ends the parent. Running parts add
  -- their percentages, where the caller has read them.
  local function advance(parent, counts, percentages)
    if not parent.abort then release_parts(parent, counts) end
    local percent = math.floor((100 * (counts.completed + counts.failed) + percentages) / counts.total)
    percent = int(math.min(math.max(percent, tonumber(parent.percent or 0)), 99))
    local parts = int(counts.total) .. '/' .. int(counts.completed) .. '/' .. int(counts.failed)
    if parts ~= parent.parts or percent ~= parent.percent then
      local note = int(counts.completed) .. ' of ' .. int(counts.total) .. ' parts completed'
      update(parent, { parts = parts, percent = percent, note = note .. (counts.failed > 0 and ', ' .. int(counts.failed) .. ' failed' or '') })
    end
    if redis.call('EXISTS', open_parts(parent.split)) == 1 then return end
    if parent.abort or redis.call('EXISTS', unqueued_parts(parent.split)) == 0 then end_parent(parent, counts) end
  end

  -- Makes a job wait for the parts that its run has added.
  local function await_parts(job, token, total)
    park_for_parts(job)
    amend(job, { split = token, parts = int(total) .. '/0/0', percent = false, worker = false, machine = false })
    advance(job, read_counts(job), 0)
  end

  -- Tells a part's parent at once what reconcile_split would find later.
  local function part_changed(id, parent_id, part)
    local parent = (not part or FINAL[part.status]) and find_indexed(parent_id)
    if not (parent and parent.split) then return end
    local counts = read_counts(parent)
    settle(parent, counts, id, part)
    advance(parent, counts, 0)
  end

  local function part_deleted(part)
    local parent = part.run and find_indexed(part.parent)
    if parent then append(parent, 'stopping_runs', part.run) end
    part_changed(part.id, part.parent)
  end

  -- Brings a split in line with its parent and its open parts, whatever has happened to them.
  local function reconcile_split(token)
    local parent_id = redis.call('HGET', SPLITS, token)
    if not parent_id or load_run(token) then return end
    local parent, ids = find_indexed(parent_id), redis.call('ZRANGE', open_parts(token), '0', '-1')
    if not parent or parent.split ~= token then
      for _, id in ipairs(ids) do remove_part(parent, id) end
      return drop_split(token)
    end
    local counts, percentages = read_counts(parent), 0
    for _, id in ipairs(ids) do
      local part = find_indexed(id)
      if part and parent.abort and not part.abort and not FINAL[part.status] then abort(part, parent.abort_reason) end
      if part and not FINAL[part.status] then
        percentages = percentages + (part.percent or 0)
      else
        settle(parent, counts, id, part)
      end
    end
    advance(parent, counts, percentages)
  end

  return {
    await_parts = await_parts, part_changed = part_changed, part_deleted = part_deleted,
    reconcile_split = reconcile_split, remove_failed_parts = remove_failed_parts,
  }
end
