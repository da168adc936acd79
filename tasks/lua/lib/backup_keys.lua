-- The keys of import and retention. restore.go also names jobgate:staged:*, the
-- hashes in which large jobs wait for their script.

local RETENTION = 'jobgate:retention' -- string: who is removing old jobs now
