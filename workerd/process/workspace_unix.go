//go:build unix

package process

import (
	"os"
	"path/filepath"
	"syscall"
)

// otherTempFolders serve when the system's is read-only, as in many containers.
var otherTempFolders = []string{"/tmp", "/dev/shm"}

// folders lists where the workspace may be.
func (w *workspace) folders() (folders []string) {
	for _, parent := range w.parents() {
		folders = append(folders, filepath.Join(parent, w.name))
	}
	return folders
}

// makePrivateFolder lets other accounts pass but not list, so that a job can
// reach its report channel after `sudo -u`.
func makePrivateFolder(path string) error {
	if err := os.Mkdir(path, 0o700); err != nil {
		return err
	}
	return os.Chmod(path, 0o711) //nolint:gosec // see above
}

func isOwnFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir() && int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid()
}

// lockFolder takes the kind of lock that also keeps systemd-tmpfiles out.
func lockFolder(path string) (*os.File, error) {
	folder, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		folder.Close()
		return nil, &os.PathError{Op: "lock", Path: path, Err: err}
	}
	return folder, nil
}

// rename saves the system call that os.Rename spends on its target.
var rename = syscall.Rename
