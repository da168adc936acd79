package memory

import (
	"math"
	"unsafe"

	"golang.org/x/sys/windows"
)

// processLimit reads the limits of the process's job object, as in a container.
func processLimit() uint64 {
	limit := uint64(math.MaxUint64)
	var job windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	err := windows.QueryInformationJobObject(0, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&job)), uint32(unsafe.Sizeof(job)), nil)
	if err != nil {
		return limit
	}
	if job.BasicLimitInformation.LimitFlags&windows.JOB_OBJECT_LIMIT_PROCESS_MEMORY != 0 {
		limit = uint64(job.ProcessMemoryLimit)
	}
	if job.BasicLimitInformation.LimitFlags&windows.JOB_OBJECT_LIMIT_JOB_MEMORY != 0 {
		limit = min(limit, uint64(job.JobMemoryLimit))
	}
	return limit
}
