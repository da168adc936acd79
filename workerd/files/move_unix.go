//go:build unix

package files

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

const nonblocking = unix.O_NONBLOCK

// entry is a name in an open folder.
type entry struct {
	dir  int
	name string
}

func (e entry) stat() (stat unix.Stat_t, err error) {
	err = unix.Fstatat(e.dir, e.name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	return stat, err
}

func renameNew(fromDir *os.File, fromName string, toDir *os.File, toName string) error {
	from, to := entry{int(fromDir.Fd()), fromName}, entry{int(toDir.Fd()), toName}
	err := renameExclusive(from, to)
	// NFS and many FUSE file systems have no such rename.
	if errors.Is(err, unix.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		err = moveByLink(from, to)
	}
	switch {
	case errors.Is(err, unix.EEXIST) && areLinks(from, to):
		// A crash cut moveByLink short, or NFS lost the reply to its link.
		return unix.Unlinkat(from.dir, from.name, 0)
	case errors.Is(err, unix.EXDEV):
		return ErrCrossDevice
	}
	return err
}

func moveByLink(from, to entry) error {
	switch err := unix.Linkat(from.dir, from.name, to.dir, to.name, 0); {
	case err == nil:
		return unix.Unlinkat(from.dir, from.name, 0)
	case errors.Is(err, unix.EEXIST), errors.Is(err, unix.EXDEV):
		return err
	}
	// Folders, other users' files and all files of some servers cannot be linked.
	return moveByPlaceholder(from, to)
}

// moveByPlaceholder takes the name with an empty file or folder, and replaces only that.
func moveByPlaceholder(from, to entry) error {
	source, err := from.stat()
	if err != nil {
		return err
	}
	var fd, removal int
	if source.Mode&unix.S_IFMT == unix.S_IFDIR {
		removal, err = unix.AT_REMOVEDIR, unix.Mkdirat(to.dir, to.name, 0o700)
	} else if fd, err = unix.Openat(to.dir, to.name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600); err == nil {
		_ = unix.Close(fd)
	}
	if err != nil {
		return err
	}
	if err = unix.Renameat(from.dir, from.name, to.dir, to.name); err != nil {
		// NFS can report the failure of a rename that it made.
		if _, gone := from.stat(); gone == nil {
			_ = unix.Unlinkat(to.dir, to.name, removal)
		}
	}
	return err
}

// areLinks reports whether two different entries name one file.
func areLinks(from, to entry) bool {
	same := func(a, b entry) bool {
		x, errX := a.stat()
		y, errY := b.stat()
		return errX == nil && errY == nil && x.Dev == y.Dev && x.Ino == y.Ino
	}
	stat, _ := from.stat()
	isOneEntry := from.name == to.name && same(entry{from.dir, "."}, entry{to.dir, "."})
	return stat.Mode&unix.S_IFMT != unix.S_IFDIR && stat.Nlink > 1 && same(from, to) && !isOneEntry
}
