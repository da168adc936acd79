//go:build unix

package process

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// openPipe returns the two ends of one of the job's descriptors 0 to 2. They
// are pipes because /dev/stdin and its kin cannot be opened on sockets.
func openPipe(toJob bool) (ours *os.File, theirs uintptr, err error) {
	ends, err := newPipe()
	if err != nil {
		return nil, 0, err
	}
	if toJob {
		return pollable(ends[1]), uintptr(ends[0]), nil
	}
	return pollable(ends[0]), uintptr(ends[1]), nil
}

// pollable is only for our own ends: programs expect theirs to block.
func pollable(fd int) *os.File {
	_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETFL, unix.O_NONBLOCK) // cannot fail on an open descriptor
	return os.NewFile(uintptr(fd), "job stream")
}

func closeJobEnd(fd uintptr) { _ = syscall.Close(int(fd)) }

func bytesWaiting(fd uintptr) int {
	count, _ := unix.IoctlGetInt(int(fd), countUnread)
	return count
}

// writeNow writes as much as a non-blocking file takes at once.
func writeNow(file *os.File, data []byte) (written int) {
	control(file, func(fd uintptr) { written, _ = syscall.Write(int(fd), data) })
	return max(written, 0)
}
