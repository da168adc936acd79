--include keys

-- The keys of shared folders. A folder is named share/queue, where share is the
-- id that its machines read on the share itself.
--
-- The hash of a file's job has these fields besides the usual ones:
--   folder, file    where the file came from; the path is relative, with slashes
--   taken           the stamp of the file when it got its job, or ''
--   processed       the stamp of the file that a run has read and succeeded on
--   excused         the token of the last run that got its attempt back

-- A hash of the files that have a job and are not yet put away: job id -> stamp/path.
-- The stamp is there from a successful run's end, and speaks for a job that is deleted at once.
local function files_key(folder) return 'jobgate:files:' .. folder end

-- Strings that expire: the holder that may move a job's file, and the job that may take a path.
local function file_lock(id) return 'jobgate:file-hold:' .. id end
local function path_key(digest) return 'jobgate:file-path:' .. digest end

local function folder_queue(folder) return string.match(folder, '/(.*)$') end
