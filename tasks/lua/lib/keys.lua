-- Every key. Scripts build keys themselves, which is why Redis Cluster is refused.
-- restore.go also names jobgate:staged:*, the hashes in which large jobs wait for their script.

-- Asynq's layout. A queue's parts are pending and active (lists); scheduled,
-- retry, archived, completed and lease (sorted sets); paused; and counters.
local QUEUES = 'asynq:queues'
local CANCEL_CHANNEL = 'asynq:cancel'
local function queue_key(queue, part) return 'asynq:{' .. queue .. '}:' .. part end
local function task_key(queue, id) return 'asynq:{' .. queue .. '}:t:' .. id end
local function is_paused(queue) return redis.call('EXISTS', queue_key(queue, 'paused')) == 1 end

-- Asynq deletes the lowest-scored archived tasks past 10,000, and any scored 90
-- days back. Ours are scored far ahead and unlisted before there are that many,
-- so its trimming never reaches their hashes.
local ARCHIVE_SHOWN = 9000

local STATE = 'jobgate:state'       -- hash: what open.lua returns, last added time, the tick's clocks
local IDS = 'jobgate:ids'           -- hash: job id -> index entry
local TYPES = 'jobgate:types'       -- hash: queue -> job type; the queues that jobgate maintains
local NAMED = 'jobgate:named'       -- sorted set: queues that worker settings name, by expiry
local UNLISTED = 'jobgate:unlisted' -- sorted set: queues taken out of QUEUES, by when, in seconds
local RUNS = 'jobgate:runs'         -- hash: run token -> lease+cores/machine/queue/id
local LEASES = 'jobgate:leases'     -- sorted set: run tokens by expiry
local SLOTS = 'jobgate:seats'       -- hash: runs in progress by queue, by machine and by both; cores in use
local SPLITS = 'jobgate:splits'     -- hash: token of a run that has added parts -> its job's id
local DRIFT = 'jobgate:census'      -- hash: the last mismatch reported for each queue
local SETTINGS = 'jobgate:settings' -- hash: the published worker settings and their version
local PAUSED = 'jobgate:paused'     -- hash: machine digest -> name
local WORKERS = 'jobgate:workers'   -- hash: daemon id -> expiry and record
local EVENTS = 'jobgate:events'     -- stream: job id -> status/percent/queue
local ADMIN = 'jobgate:admin-token' -- string: the gateways' admin token
local RETENTION = 'jobgate:retention' -- string: who is removing old jobs now
local NOTICE_CHANNEL = 'jobgate:notices'

-- Sorted sets of job ids, by added time. A final status also has one for every type together.
local EVERY_TYPE = ''
local function status_list(queue, status) return 'jobgate:status:' .. status .. ':' .. queue end
local function token_list(digest) return 'jobgate:token:' .. digest end
local function machine_list(digest) return 'jobgate:machine:' .. digest end

-- A split's parts: a list of the metadata of those not yet queued, and a sorted set of the ids of the open ones.
local function unqueued_parts(token) return 'jobgate:split:' .. token .. ':held' end
local function open_parts(token) return 'jobgate:split:' .. token .. ':open' end

-- A sorted set of the queues that wait for a machine's cores, by expiry.
local function reservations_key(machine) return 'jobgate:turns:' .. machine end

-- schedules.lua lists the fields of a schedule's hash.
local SCHEDULES = 'jobgate:schedules' -- sorted set: digests, by when their gateways' heartbeat runs out
local function schedule_key(digest) return 'jobgate:schedule:' .. digest end
local function schedule_jobs(digest) return 'jobgate:schedule:' .. digest .. ':jobs' end -- sorted set: ids by added time

local function idempotency_key(stream) return 'jobgate:receipt:' .. stream end
local function minute_key(minute) return 'jobgate:minute:' .. minute end
