package process

import (
	"cmp"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// On Linux a mark is also stamped into the soft limit on file locks, which is
// inherited but not enforced. Unlike a variable, it survives what daemons do to
// their environment: clear it, write a title over it, or hide it.

// ownLimit is the state of this process's own limit.
var ownLimit struct {
	sync.Mutex
	starts   int
	original unix.Rlimit
}

// stamp stamps the child that start makes, and returns the mark that the child
// had until then.
//
// Go runs no code of ours between fork and exec, and on a busy machine a script
// forks before we get to stamp it. So this process bears a provisional mark
// during the start, for those early forks to inherit. Starts do not wait for
// each other, so two jobs may get the same one.
func (m mark) stamp(start func() (pid int, err error)) (provisional mark, err error) {
	ownLimit.Lock()
	if previous := setStamp(0, m.provisional()); ownLimit.starts == 0 {
		ownLimit.original = previous
	}
	ownLimit.starts++
	ownLimit.Unlock()

	pid, err := start()
	if err == nil {
		provisional = mark(setStamp(pid, m).Cur)
	}

	ownLimit.Lock()
	defer ownLimit.Unlock()
	if ownLimit.starts--; ownLimit.starts == 0 && ownLimit.original != (unix.Rlimit{}) {
		_ = unix.Prlimit(0, unix.RLIMIT_LOCKS, &ownLimit.original, nil)
	}
	return provisional, err
}

// setStamp fails under a lower hard limit, which leaves the variable as the mark.
func setStamp(pid int, m mark) (previous unix.Rlimit) {
	_ = unix.Prlimit(pid, unix.RLIMIT_LOCKS, &unix.Rlimit{Cur: uint64(m), Max: unix.RLIM_INFINITY}, &previous)
	return previous
}

// markOf gives a provisional mark only for want of any other.
func markOf(e entry) mark {
	if e.session == 0 { // a kernel thread, or a guest from outside the container
		return 0
	}
	limits, _ := readProc(e.pid, "limits")
	stamped := parseMark(wordAfter(limits, "Max file locks"))
	if stamped != 0 && !stamped.isProvisional() {
		return stamped
	}
	return cmp.Or(markInEnvironment(e.pid), stamped)
}

// markInEnvironment waits out an exec, in the middle of which a process shows
// no code and no environment.
func markInEnvironment(pid int) mark {
	for range time.Second / time.Millisecond {
		before, err := readStat(pid)
		if err != nil || before.zombie() {
			return 0
		}
		environment, _ := readProc(pid, "environ")
		if m := markIn(environment); m != 0 {
			return m
		}
		after, err := readStat(pid)
		if err != nil || before.number(statCodeStart) != 0 && before.number(statStackStart) == after.number(statStackStart) {
			return 0
		}
		time.Sleep(time.Millisecond)
	}
	return 0
}
