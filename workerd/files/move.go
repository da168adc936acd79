// Package files moves files, and looks after mounts, in ways that also hold on
// network shares.
package files

import (
	"errors"
	"os"
	"path/filepath"
)

var (
	// ErrCrossDevice means that only a copy can get a file to its new place.
	ErrCrossDevice = errors.New("the two folders are on different file systems")
	// ErrInUse means that another program is writing a file, or has locked it.
	ErrInUse = errors.New("another program has it open for writing, or locked")
)

// Within returns a path as seen from a folder, and whether it is that folder or lies under it, going by the text.
func Within(folder, path string) (relative string, isInside bool) {
	// Without the slashes, Rel never returns on Windows for \\files\scans and \\files\scans\.
	relative, err := filepath.Rel(folder+"/.", path+"/.")
	return relative, err == nil && filepath.IsLocal(relative)
}

// MoveNew renames a file or a folder on one file system. It never replaces
// anything: if the new name is in use, the error is fs.ErrExist.
func MoveNew(from, to string) error { return moveBetween(os.Open, from, os.Open, to) }

// MoveNewIn is MoveNew for names inside roots, which no link leads out of.
func MoveNewIn(fromRoot *os.Root, from string, toRoot *os.Root, to string) error {
	return moveBetween(opener(fromRoot), from, opener(toRoot), to)
}

// SyncFolder makes a folder's new names outlast a power cut. Windows and SMB cannot, and need not.
func SyncFolder(path string) {
	if folder, err := os.Open(path); err == nil {
		_ = folder.Sync()
		folder.Close()
	}
}

func opener(root *os.Root) func(string) (*os.File, error) {
	return func(name string) (*os.File, error) { return Open(root, name) }
}

// Open opens a file or a folder to read. It does not wait for a writer if that has become a pipe.
func Open(root *os.Root, name string) (*os.File, error) {
	return root.OpenFile(name, os.O_RDONLY|nonblocking, 0)
}

func moveBetween(openFrom func(string) (*os.File, error), from string, openTo func(string) (*os.File, error), to string) error {
	fromDir, err := openFrom(filepath.Dir(from))
	if err != nil {
		return err
	}
	defer fromDir.Close()
	toDir, err := openTo(filepath.Dir(to))
	if err != nil {
		return err
	}
	defer toDir.Close()
	from, to = filepath.Base(from), filepath.Base(to)
	if err := renameNew(fromDir, from, toDir, to); err != nil {
		return &os.LinkError{Op: "move", Old: filepath.Join(fromDir.Name(), from), New: filepath.Join(toDir.Name(), to), Err: err}
	}
	return nil
}
