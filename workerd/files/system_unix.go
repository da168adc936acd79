//go:build unix

package files

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// CheckUnused gives ErrInUse if a program holds either kind of lock on a file or,
// where the system can tell, has it open for writing.
func CheckUnused(root *os.Root, name string) error {
	file, err := Open(root, name)
	if err != nil {
		return err
	}
	defer file.Close()
	lock := unix.Flock_t{Type: unix.F_RDLCK}
	if unix.FcntlFlock(file.Fd(), unix.F_GETLK, &lock) == nil && lock.Type != unix.F_UNLCK ||
		errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_SH|unix.LOCK_NB), unix.EWOULDBLOCK) {
		return ErrInUse
	}
	return nil
}

// startsDevice reports whether a folder is on another device than its parent.
func startsDevice(dir string) (bool, error) {
	var own, parent unix.Stat_t
	err := errors.Join(unix.Stat(dir, &own), unix.Stat(dir+"/..", &parent))
	return err == nil && own.Dev != parent.Dev, err
}
