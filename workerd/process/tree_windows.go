package process

import (
	"errors"
	"fmt"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// x/sys lacks the last two. Its wrappers for the first two take their buffer as
// a number, which would not follow a stack that moves.
var (
	kernel32                  = windows.NewLazySystemDLL("kernel32.dll")
	queryInformationJobObject = kernel32.NewProc("QueryInformationJobObject")
	setInformationJobObject   = kernel32.NewProc("SetInformationJobObject")
	getProcessMemoryInfo      = kernel32.NewProc("K32GetProcessMemoryInfo")
	peekNamedPipe             = kernel32.NewProc("PeekNamedPipe")
)

// tree is a main process and the Job Object that holds it and its descendants.
type tree struct {
	pid  int
	main windows.Handle

	mu      sync.Mutex
	object  windows.Handle // 0 once closed
	lastCPU time.Duration
}

func newJobObject() (windows.Handle, error) {
	object, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	// Without the second flag, a crash waits behind a dialog that nobody sees.
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE |
		windows.JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION
	if status, _, err := setInformationJobObject.Call(uintptr(object), windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), unsafe.Sizeof(limits)); status == 0 {
		_ = windows.CloseHandle(object)
		return 0, err
	}
	return object, nil
}

func (t *tree) terminate() {}

func (t *tree) kill() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.object != 0 {
		_ = windows.TerminateJobObject(t.object, killedCode)
	}
}

func (t *tree) memory() (int64, error) {
	members, err := t.members()
	if err != nil {
		return 0, fmt.Errorf("cannot list the processes of a Job Object: %w", err)
	}
	var total int64
	for _, pid := range members {
		total += workingSet(pid)
	}
	return total, nil
}

func (t *tree) cpuTime() (time.Duration, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.object != 0 {
		var times accounting
		if err := query(t.object, windows.JobObjectBasicAccountingInformation, &times, 1); err != nil {
			return 0, fmt.Errorf("cannot read the CPU time of a Job Object: %w", err)
		}
		t.lastCPU = time.Duration(times.user+times.kernel) * 100 * time.Nanosecond
	}
	return t.lastCPU, nil
}

// wait returns when the main process has ended and the rest has been killed.
func (t *tree) wait() (exit Exit, survivors []int) {
	code := uint32(killedCode)
	_, _ = windows.WaitForSingleObject(t.main, windows.INFINITE)
	_ = windows.GetExitCodeProcess(t.main, &code)
	_ = windows.CloseHandle(t.main)
	survivors = untilGone(func() []int {
		t.kill()
		members, _ := t.members()
		return members
	})
	cpuTime, _ := t.cpuTime()

	t.mu.Lock()
	defer t.mu.Unlock()
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	_ = query(t.object, windows.JobObjectExtendedLimitInformation, &limits, 1)
	_ = windows.CloseHandle(t.object)
	t.object = 0
	return Exit{
		Code:       int(int32(code)), // as %ERRORLEVEL% shows it
		CPUTime:    cpuTime,
		PeakMemory: int64(limits.PeakJobMemoryUsed),
	}, survivors
}

// accounting is JOBOBJECT_BASIC_ACCOUNTING_INFORMATION.
type accounting struct {
	user, kernel int64
	_            [2]int64
	_            [4]uint32
}

// query fills count values that start at first.
func query[T any](object windows.Handle, class int32, first *T, count int) error {
	status, _, err := queryInformationJobObject.Call(uintptr(object), uintptr(class),
		uintptr(unsafe.Pointer(first)), unsafe.Sizeof(*first)*uintptr(count), 0)
	if status == 0 {
		return err
	}
	return nil
}

func (t *tree) members() (pids []int, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.object == 0 {
		return nil, nil
	}
	// JOBOBJECT_BASIC_PROCESS_ID_LIST is two 32-bit counts and then the ids.
	const header = 8 / unsafe.Sizeof(uintptr(0))
	for size := 64; ; size *= 4 {
		list := make([]uintptr, size)
		err := query(t.object, windows.JobObjectBasicProcessIdList, &list[0], size)
		if errors.Is(err, windows.ERROR_MORE_DATA) {
			continue
		}
		counts := (*[2]uint32)(unsafe.Pointer(&list[0]))
		for _, pid := range list[header:][:counts[1]] {
			pids = append(pids, int(pid))
		}
		return pids, err
	}
}

// workingSet is 0 for a process that has ended since it was listed.
func workingSet(pid int) int64 {
	handle, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return 0
	}
	defer windows.CloseHandle(handle) //nolint:errcheck // it was only read from
	var counters struct {             // PROCESS_MEMORY_COUNTERS
		_             [2]uint32
		_, workingSet uintptr
		_             [6]uintptr
	}
	_, _, _ = getProcessMemoryInfo.Call(uintptr(handle), uintptr(unsafe.Pointer(&counters)), unsafe.Sizeof(counters))
	return int64(counters.workingSet)
}
