package files

import (
	"os"

	"golang.org/x/sys/unix"
)

func renameExclusive(from, to entry) error {
	return unix.RenameatxNp(from.dir, from.name, to.dir, to.name, unix.RENAME_EXCL)
}

func checkWriters(*os.File) (isSure bool, err error) { return false, nil }

func isMountPoint(dir string) (bool, error) { return startsDevice(dir) }

func checkServer(dir string) error {
	var stat unix.Statfs_t
	err := unix.Statfs(dir, &stat)
	if err == nil && unix.ByteSliceToString(stat.Fstypename[:]) == "autofs" {
		return errAutomount
	}
	return err
}
