package files

import "golang.org/x/sys/unix"

func renameExclusive(from, to entry) error {
	return unix.Renameat2(from.dir, from.name, to.dir, to.name, unix.RENAME_NOREPLACE)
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
