package process

import (
	"errors"
	"math"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const countUnread = 0x4004667f // FIONREAD

func newPipe() ([2]int, error) {
	return closeOnExec(func() (ends [2]int, err error) {
		err = syscall.Pipe(ends[:])
		return ends, err
	})
}

func newSocketPair() ([2]int, error) {
	return closeOnExec(func() ([2]int, error) { return syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0) })
}

func newSocket() (int, error) {
	ends, err := closeOnExec(func() ([2]int, error) {
		fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
		return [2]int{fd, fd}, err
	})
	return ends[0], err
}

func acceptSocket(listener int) (int, error) {
	ends, err := closeOnExec(func() ([2]int, error) {
		fd, _, err := syscall.Accept(listener)
		return [2]int{fd, fd}, err
	})
	return ends[0], err
}

func peerOf(connection int) (pid int, err error) {
	return unix.GetsockoptInt(connection, unix.SOL_LOCAL, unix.LOCAL_PEERPID)
}

// forbidInspection has nothing to add: macOS makes a debugger ask for permission.
func forbidInspection() {}

// closeOnExec holds off forks, because macOS sets that flag in a second step.
func closeOnExec(open func() ([2]int, error)) ([2]int, error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	ends, err := open()
	if err == nil {
		syscall.CloseOnExec(ends[0])
		syscall.CloseOnExec(ends[1])
	}
	return ends, err
}

func ownProgram() (string, error) { return os.Executable() }

func nameProcess(string) {}

// macOS has no subreapers: launchd adopts and reaps every orphan.
func startAdopting() error { return nil }

func stopAdopting() error { return nil }

// exitWatch waits for a child to end, and leaves it unreaped.
type exitWatch struct{ queue int }

// start makes the queue first, so that a lack of descriptors fails the start
// and not the wait. Children do not inherit queues.
func (w *exitWatch) start(path string, command []string, attributes *syscall.ProcAttr) (pid int, err error) {
	if w.queue, err = unix.Kqueue(); err != nil {
		return 0, err
	}
	if pid, err = syscall.ForkExec(path, command, attributes); err != nil {
		_ = unix.Close(w.queue)
	}
	return pid, err
}

// wait gets an event at once, an error, for a child that has already ended.
func (w *exitWatch) wait(pid int) {
	defer unix.Close(w.queue)
	exit := []unix.Kevent_t{{Ident: uint64(pid), Filter: unix.EVFILT_PROC, Flags: unix.EV_ADD, Fflags: unix.NOTE_EXIT}}
	for {
		if _, err := unix.Kevent(w.queue, exit, make([]unix.Kevent_t, 1), nil); !errors.Is(err, unix.EINTR) {
			return
		}
	}
}

func peakOf(usage *syscall.Rusage) int64 { return usage.Maxrss }

// mayBeInherited tells whether a peak may be that of the copy of this process
// that the job was until its exec.
func mayBeInherited(peak int64) bool {
	var own syscall.Rusage
	return syscall.Getrusage(syscall.RUSAGE_SELF, &own) != nil || peak <= peakOf(&own)
}

func entryOf(info *unix.KinfoProc) entry {
	const zombie = 5 // SZOMB
	pid := int(info.Proc.P_pid)
	session, _ := unix.Getsid(pid)
	return entry{
		pid: pid, parent: int(info.Eproc.Ppid), session: session,
		started: startOf(info), zombie: info.Proc.P_stat == zombie,
	}
}

func startOf(info *unix.KinfoProc) uint64 { return uint64(info.Proc.P_starttime.Nano()) }

func inspect(pid int) (entry, bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return entry{}, false
	}
	return entryOf(info), true
}

func startedSince(since uint64) (pids []int) {
	table, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for i := range table {
		if startOf(&table[i]) >= since {
			pids = append(pids, int(table[i].Proc.P_pid))
		}
	}
	return pids
}

func allProcesses() []int { return startedSince(0) }

func childLister() func(parent int) []int { return childrenByTable() }

// candidates lists the processes that may be the tree's though no member leads to
// them.
func (t *tree) candidates() []int {
	since := uint64(math.MaxUint64)
	if main, exists := inspect(t.pid); exists {
		since = main.started
	}
	return withoutMainProcesses(startedSince(since))
}

// stamp has nothing to add: on macOS the variable is the only mark.
func (mark) stamp(start func() (pid int, err error)) (provisional mark, err error) {
	_, err = start()
	return 0, err
}

func markOf(e entry) mark {
	argumentsAndEnvironment, _ := unix.SysctlRaw("kern.procargs2", e.pid)
	return markIn(argumentsAndEnvironment)
}

// askPS runs ps, since the calls that it makes need cgo. With -S, a process's
// time includes the children that it has waited for.
func askPS(pid int, column string) (string, error) {
	text, err := exec.Command("/bin/ps", "-S", "-o", column+"=", "-p", strconv.Itoa(pid)).Output()
	return strings.TrimSpace(string(text)), err
}

func resident(pid int) (int64, error) {
	text, err := askPS(pid, "rss")
	if err != nil {
		return 0, err
	}
	kibibytes, err := strconv.ParseInt(text, 10, 64)
	return kibibytes << 10, err
}

func cpuTimeOf(pid int) (time.Duration, error) {
	text, err := askPS(pid, "time") // minutes:seconds
	if err != nil {
		return 0, err
	}
	return time.ParseDuration(strings.Replace(text, ":", "m", 1) + "s")
}
