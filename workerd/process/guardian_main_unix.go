//go:build unix

package process

import (
	"bufio"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// guardianName is the guardian's argument 0. It differs from the program's
// name, so that killing the daemon by name leaves the guardian to its work.
const guardianName = "job-guardian"

func serveIfGuardian() {
	if len(os.Args) < 2 || os.Args[0] != guardianName {
		return
	}
	series, err := strconv.ParseUint(os.Args[1], 10, 32)
	if err != nil || series < firstSeries {
		os.Exit(2)
	}
	signal.Ignore(syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM)
	nameProcess(guardianName)
	forbidInspection()
	daemon, _ := inspect(os.Getppid())

	sessions := followSessions()
	for session := range sessions {
		_ = syscall.Kill(-session, syscall.SIGSTOP)
	}
	killAll(func(e entry) bool {
		return sessions[e.session] ||
			e.started >= daemon.started && e.session != daemon.session && markOf(e).series() == uint32(series)
	})
	// At once, since a dead share can block one. After a failure, the next daemon tries again.
	var removals sync.WaitGroup
	for _, workspace := range os.Args[2:] {
		removals.Go(func() { _ = removeWorkspace(workspace) })
	}
	removals.Wait()
	os.Exit(0)
}

// followSessions returns, once the daemon is dead, the sessions that it left.
func followSessions() map[int]bool {
	sessions := map[int]bool{}
	lines := bufio.NewScanner(batchedStdin{})
	lines.Buffer(make([]byte, 1<<16), 1<<16)
	for lines.Scan() {
		if change, _ := strconv.Atoi(lines.Text()); change > 1 {
			sessions[change] = true
		} else {
			delete(sessions, -change)
		}
	}
	return sessions
}

// batchedStdin lets lines gather, so that the guardian is not woken for every
// job. The closing of the pipe ends the pause at once.
type batchedStdin struct{}

func (batchedStdin) Read(p []byte) (int, error) {
	const pauseMilliseconds = 50
	_, _ = unix.Poll([]unix.PollFd{{Fd: 0, Events: unix.POLLHUP}}, pauseMilliseconds)
	return os.Stdin.Read(p)
}

func killAll(belongs func(entry) bool) {
	var known memberSet
	untilGone(func() []int {
		members := known.search(allProcesses, belongs)
		for _, member := range members {
			member.kill()
		}
		// Reaping them is up to whoever has adopted them.
		return pidsOf(slices.DeleteFunc(members, func(e entry) bool { return e.zombie }))
	})
}
