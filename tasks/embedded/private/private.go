// Package private makes the folders and files in data_dir that other users may not read.
package private

import (
	"os"
	"path/filepath"
)

// Folder creates a folder if need be, and closes it to others.
func Folder(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return makePrivate(dir)
}

// WriteFile replaces a file in one step, without a sync. The file starts out in a
// private folder, since on Windows it gets its access list from there and keeps it.
func WriteFile(path, content string) error {
	staging, err := os.MkdirTemp(filepath.Dir(path), ".new-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	if err := makePrivate(staging); err != nil {
		return err
	}
	draft := filepath.Join(staging, filepath.Base(path))
	if err := os.WriteFile(draft, []byte(content), 0o600); err != nil {
		return err
	}
	return os.Rename(draft, path)
}
