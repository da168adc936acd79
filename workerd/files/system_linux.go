package files

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func renameExclusive(from, to entry) error {
	return unix.Renameat2(from.dir, from.name, to.dir, to.name, unix.RENAME_NOREPLACE)
}

// checkWriters asks for a read lease, which Linux refuses while anyone has the file
// open for writing. Only the file's owner, or a process with CAP_LEASE, may ask.
func checkWriters(file *os.File) (isSure bool, err error) {
	var stat unix.Statfs_t
	if unix.Fstatfs(int(file.Fd()), &stat) != nil {
		return false, nil
	}
	switch uint32(stat.Type) {
	case unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC:
		// These also refuse whenever their server has not handed out a lease of its own.
		return false, nil
	}
	if _, err := unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_RDLCK); errors.Is(err, unix.EAGAIN) {
		return true, ErrInUse
	} else if err != nil {
		return false, nil
	}
	_, _ = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_UNLCK)
	// A FUSE or 9p mount may have writers on other machines.
	return stat.Type != unix.FUSE_SUPER_MAGIC && stat.Type != unix.V9FS_MAGIC, nil
}

// isMountPoint also knows a bind mount within one device, from Linux 5.8 on.
func isMountPoint(dir string) (bool, error) {
	var stat unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, dir, unix.AT_STATX_DONT_SYNC, 0, &stat) == nil && stat.Attributes_mask&unix.STATX_ATTR_MOUNT_ROOT != 0 {
		return stat.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0, nil
	}
	return startsDevice(dir)
}

// checkServer uses statfs, which NFS and SMB clients do not answer from a cache.
func checkServer(dir string) error {
	var stat unix.Statfs_t
	err := unix.Statfs(dir, &stat)
	if err == nil && stat.Type == unix.AUTOFS_SUPER_MAGIC {
		return errAutomount
	}
	return err
}
