// Package memory finds how much memory this process may use.
package memory

import (
	"math"
	"runtime/debug"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/shirou/gopsutil/v4/mem"
)

// Limit returns the least of the machine's memory, the limits of the process and
// of its cgroups, and GOMEMLIMIT. Without GOMEMLIMIT, its first call makes the
// garbage collector keep below that, where it would let the heap double.
var Limit = sync.OnceValue(func() int64 {
	chosen := debug.SetMemoryLimit(-1)
	limit := min(uint64(chosen), processLimit())
	if machine, err := mem.VirtualMemory(); err == nil && machine.Total > 0 {
		limit = min(limit, machine.Total)
	}
	if cgroup, err := memlimit.FromCgroup(); err == nil {
		limit = min(limit, cgroup)
	}
	if chosen == math.MaxInt64 {
		debug.SetMemoryLimit(int64(limit / 3 * 2))
	}
	return int64(limit)
})
