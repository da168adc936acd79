package process

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jobgate/jobgate/workerd/files"
)

const (
	// A record is a file in the workspace that holds a tracked path. A NUL ends
	// the path, since one that a crash cut short would name a folder above it.
	recordExtension = ".tracked"
	// recordLifetime is how long a record waits for its share to come back.
	recordLifetime = 7 * 24 * time.Hour
)

// Track has a folder removed if this program dies, or the supervisor is closed,
// before untrack is called. The folder need not exist yet. Its parent is
// removed too if that leaves it empty.
//
// The guardian does it once the jobs are dead. Failing that, the next supervisor
// with the same data folder does.
func (s *Supervisor) Track(path string) (untrack func(), err error) {
	var record string
	if path, err = filepath.Abs(path); err == nil {
		err = s.workspace.use(s.workspace.parents(), func(folder string) error {
			record = filepath.Join(folder, randomName(16)+recordExtension)
			return writeDurably(record, path+"\x00")
		})
	}
	if err != nil {
		return nil, fmt.Errorf("cannot record %s for removal after a crash: %w", path, err)
	}
	return func() { _ = os.Remove(record) }, nil
}

func writeDurably(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	files.SyncFolder(filepath.Dir(path))
	return nil
}

// removeTracked removes a tracked folder and then its record.
func removeTracked(record string) error {
	text, err := os.ReadFile(record)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if path, whole := strings.CutSuffix(string(text), "\x00"); whole {
		parent := filepath.Dir(path)
		err := removeAll(path)
		_ = os.Remove(parent) // fails unless it is empty
		// After a power cut, the worker may be up before the share is mounted.
		_, unreachable := os.Stat(filepath.Dir(parent))
		if (err != nil || unreachable != nil) && !isOlder(record, recordLifetime) {
			return err
		}
	}
	return os.RemoveAll(record)
}

func isOlder(path string, age time.Duration) bool {
	info, err := os.Lstat(path)
	return err == nil && time.Since(info.ModTime()) > age
}
