//go:build !windows

package memory

import (
	"math"
	"os"

	"github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"
)

// processLimit reads the limits of ulimit -d and -v.
func processLimit() uint64 {
	limit := softLimit(unix.RLIMIT_DATA)
	if addresses := softLimit(unix.RLIMIT_AS); addresses < math.MaxInt64 {
		// Go reserves many addresses at its start, and the mapped file takes half of the rest.
		self := process.Process{Pid: int32(os.Getpid())}
		if info, err := self.MemoryInfo(); err == nil && info.VMS < addresses {
			limit = min(limit, (addresses-info.VMS)/2)
		}
	}
	return limit
}

func softLimit(resource int) uint64 {
	var limit unix.Rlimit
	if unix.Getrlimit(resource, &limit) != nil {
		return math.MaxUint64
	}
	return limit.Cur
}
