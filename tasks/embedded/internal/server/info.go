package server

import (
	"fmt"
	"time"
)

const (
	// baseMemory is for the rest of the process, with an empty store.
	baseMemory = 64 << 20
	// memoryPerByte is the memory set aside for each byte of the file that is in use.
	// Loaded, a byte takes up to two. The rest is for requests, garbage and the jobs' programs.
	memoryPerByte = 3
)

// usage is how full the store is. It counts the file's bytes, since the heap's
// depend on the requests under way and fall only at the next collection.
type usage struct {
	used, limit int64
	source      string // what sets the limit
}

func (u usage) isOver() bool { return u.used > u.limit }

func (s *Server) usage() usage {
	used, onDisk := s.file.Usage()
	u := usage{used, (s.memory - baseMemory) / memoryPerByte, "what its memory allows"}
	if onDisk < u.limit {
		u.limit, u.source = onDisk, "what its disk allows"
	}
	// To a client, 0 means no limit.
	u.limit = max(u.limit, 1)
	return u
}

// info answers INFO. Clients take maxmemory as they do Redis's, and stop adding short of it.
func (s *Server) info() string {
	s.file.MeasureDisk()
	u := s.usage()
	return fmt.Sprintf(
		"# Server\r\nredis_version:embedded\r\nredis_mode:standalone\r\nuptime_in_days:%d\r\n"+
			"# Memory\r\nused_memory:%d\r\nmaxmemory:%d\r\nmaxmemory_policy:noeviction\r\nmaxmemory_source:%s\r\n"+
			// Every write that has been answered is on disk.
			"# Persistence\r\nrdb_changes_since_last_save:0\r\nrdb_last_save_time:%d\r\n"+
			"# Replication\r\nconnected_slaves:0\r\n# Clients\r\nconnected_clients:%d\r\n",
		time.Since(s.started)/(24*time.Hour), u.used, u.limit, u.source, time.Now().Unix(), s.clients.Load())
}
