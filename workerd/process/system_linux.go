package process

import (
	"errors"
	"os"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"
)

const countUnread = unix.TIOCINQ

func newPipe() (ends [2]int, err error) {
	err = syscall.Pipe2(ends[:], syscall.O_CLOEXEC)
	return ends, err
}

func newSocketPair() ([2]int, error) {
	return syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
}

func newSocket() (int, error) {
	return syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
}

func acceptSocket(listener int) (int, error) {
	connection, _, err := syscall.Accept4(listener, syscall.SOCK_CLOEXEC)
	return connection, err
}

func peerOf(connection int) (pid int, err error) {
	peer, err := unix.GetsockoptUcred(connection, unix.SOL_SOCKET, unix.SO_PEERCRED)
	return int(peer.Pid), err
}

// forbidInspection closes this process's memory, descriptors and environment to
// all who lack CAP_SYS_PTRACE. It also means that there are no core dumps.
func forbidInspection() { _ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }

// ownProgram still works after an upgrade has replaced the file.
func ownProgram() (string, error) { return "/proc/self/exe", nil }

func nameProcess(name string) { _ = os.WriteFile("/proc/self/comm", []byte(name), 0) }

// exitWatch waits for a child to end, and leaves it unreaped.
type exitWatch struct{ pidfd int }

func (w *exitWatch) start(path string, command []string, attributes *syscall.ProcAttr) (int, error) {
	attributes.Sys.PidFD = &w.pidfd
	return syscall.ForkExec(path, command, attributes)
}

// wait parks in Go's poller. Only a kernel without pidfds costs a thread.
func (w *exitWatch) wait(pid int) {
	if w.pidfd >= 0 {
		file := pollable(w.pidfd)
		defer file.Close()
		raw, err := file.SyscallConn()
		if err == nil && raw.Read(func(uintptr) bool { return hasEnded(pid, unix.WNOHANG) }) == nil {
			return
		}
	}
	hasEnded(pid, 0)
}

func hasEnded(pid, options int) bool {
	for {
		var info unix.Siginfo
		err := unix.Waitid(unix.P_PID, pid, &info, unix.WEXITED|unix.WNOWAIT|options, nil)
		if !errors.Is(err, unix.EINTR) {
			return err != nil || info.Signo != 0
		}
	}
}

func peakOf(usage *syscall.Rusage) int64 { return int64(usage.Maxrss) << 10 } //nolint:unconvert // int32 on 32-bit machines

// inheritedPeak is the most that a child can have taken over from this process.
var inheritedPeak atomic.Int64

// mayBeInherited tells whether a peak may be ours rather than the job's: a child
// shares our memory until its exec, and the kernel counts that towards its peak.
func mayBeInherited(peak int64) bool {
	if peak > inheritedPeak.Load() {
		own, err := ownPeak()
		if err != nil {
			return true
		}
		inheritedPeak.Store(own + own/8) // the kernel's counts are not exact
	}
	return peak <= inheritedPeak.Load()
}
