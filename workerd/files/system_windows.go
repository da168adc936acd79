package files

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// CheckUnused gives ErrInUse if a program has a file open for writing. Windows is always sure of that.
func CheckUnused(root *os.Root, name string) (isSure bool, err error) {
	dir, err := Open(root, filepath.Dir(name))
	if err != nil {
		return true, err
	}
	defer dir.Close()
	handle, err := openIn(dir, filepath.Base(name), windows.FILE_READ_DATA)
	if err != nil {
		return true, err
	}
	return true, windows.CloseHandle(handle)
}

// DiskSpace returns the bytes that this account can still write to a folder's disk, and its size.
func DiskSpace(dir string) (free, total int64, err error) {
	name, err := windows.UTF16PtrFromString(dir)
	if err != nil {
		return 0, 0, err
	}
	var freeBytes, totalBytes uint64
	err = windows.GetDiskFreeSpaceEx(name, &freeBytes, &totalBytes, nil)
	return int64(freeBytes), int64(totalBytes), err
}

// isMountPoint is never so, since a drive or a share that is away leaves no folder behind.
func isMountPoint(string) (bool, error) { return false, nil }

func checkServer(string) error { return nil }
