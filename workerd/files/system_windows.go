package files

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// CheckUnused gives ErrInUse if a program has a file open for writing.
func CheckUnused(root *os.Root, name string) error {
	dir, err := Open(root, filepath.Dir(name))
	if err != nil {
		return err
	}
	defer dir.Close()
	handle, err := openIn(dir, filepath.Base(name), windows.FILE_READ_DATA)
	if err != nil {
		return err
	}
	return windows.CloseHandle(handle)
}

// isMountPoint is never so, since a drive or a share that is away leaves no folder behind.
func isMountPoint(string) (bool, error) { return false, nil }

func checkServer(string) error { return nil }
