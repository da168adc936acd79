// Package private makes folders and files that other users may not read.
package private

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/natefinch/atomic"
)

// DraftPrefix starts the name of a folder that holds a file until it is whole.
const DraftPrefix = ".jobgate-draft-"

// Folder creates a folder if need be, and closes it to others.
func Folder(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return makePrivate(dir)
}

// WriteFile makes a file that gets its name only when it is whole and on disk.
// Until then, a file of that name stays as it was.
func WriteFile(path string, write func(io.Writer) error) error {
	// On Windows a file is private only if it starts out in a private folder.
	drafts, err := os.MkdirTemp(filepath.Dir(path), DraftPrefix)
	if err != nil {
		return err
	}
	defer os.RemoveAll(drafts)
	if err := makePrivate(drafts); err != nil {
		return err
	}
	draft, err := os.OpenFile(filepath.Join(drafts, "draft"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err := cmp.Or(write(draft), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return Replace(draft.Name(), path)
}

// WriteLine is WriteFile for one line of text.
func WriteLine(path, line string) error {
	return WriteFile(path, func(file io.Writer) error {
		_, err := io.WriteString(file, line+"\n")
		return err
	})
}

// Replace renames a file so that the new name outlasts a power cut.
func Replace(from, to string) error {
	if runtime.GOOS == "windows" {
		// Windows cannot sync a folder, so the rename itself writes through.
		return atomic.ReplaceFile(from, to)
	}
	folder, err := os.Open(filepath.Dir(to))
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return folder.Sync()
}
