//go:build unix

package files

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

var errAutomount = errors.New("the automounter could not mount it")

// CheckUnused gives ErrInUse if a program holds either kind of lock on a file or,
// where the system can tell, has it open for writing. It is sure if it could tell.
func CheckUnused(root *os.Root, name string) (isSure bool, err error) {
	file, err := Open(root, name)
	if err != nil {
		return false, err
	}
	defer file.Close()
	lock := unix.Flock_t{Type: unix.F_RDLCK}
	if unix.FcntlFlock(file.Fd(), unix.F_GETLK, &lock) == nil && lock.Type != unix.F_UNLCK ||
		errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_SH|unix.LOCK_NB), unix.EWOULDBLOCK) {
		return true, ErrInUse
	}
	return checkWriters(file)
}

// DiskSpace returns the bytes that this account can still write to a folder's disk, and its size.
func DiskSpace(dir string) (free, total int64, err error) {
	var stat unix.Statfs_t
	err = unix.Statfs(dir, &stat)
	return int64(stat.Bavail) * int64(stat.Bsize), int64(stat.Blocks) * int64(stat.Bsize), err //nolint:unconvert,nolintlint // The types differ by system.
}

// startsDevice reports whether a folder is on another device than its parent.
func startsDevice(dir string) (bool, error) {
	var own, parent unix.Stat_t
	err := errors.Join(unix.Stat(dir, &own), unix.Stat(dir+"/..", &parent))
	return err == nil && own.Dev != parent.Dev, err
}
