package folders

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"

	"github.com/jobgate/jobgate/workerd/files"
)

// location is a path, with slashes, inside a root.
type location struct {
	root *os.Root
	name string
}

func (l location) String() string            { return filepath.Join(l.root.Name(), l.name) }
func (l location) join(name string) location { return location{l.root, path.Join(l.name, name)} }
func (l location) parent() location          { return location{l.root, path.Dir(l.name)} }
func (l location) makeDir() error            { return l.root.MkdirAll(l.name, dirMode) }

// discard removes what does no harm if it stays.
func (l location) discard() { _ = l.root.RemoveAll(l.name) }

func (l location) open() (*os.File, error) { return files.Open(l.root, l.name) }

func (l location) list() ([]fs.DirEntry, error) {
	dir, err := l.open()
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.ReadDir(-1)
}

func unlessAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	return err
}

// firstFile returns the first location that has anything in it, or errNoFile.
func firstFile(locations ...location) (location, fs.FileInfo, error) {
	for _, l := range locations {
		if info, err := l.root.Lstat(l.name); err == nil || unlessAbsent(err) != nil {
			return l, info, err
		}
	}
	return location{}, nil, errNoFile
}

// fileInside returns the relative path of a file under a folder, if there is one.
func (l location) fileInside() (string, error) {
	entries, err := l.list()
	for _, entry := range entries {
		if !entry.IsDir() {
			return entry.Name(), nil
		}
		if inside, err := l.join(entry.Name()).fileInside(); inside != "" || err != nil {
			return entry.Name() + "/" + inside, err
		}
	}
	return "", unlessAbsent(err)
}

// prune removes a folder unless a file is in it. After that, a machine that was
// frozen on its way to move a file in there can no longer do so.
func (l location) prune() error {
	if unlessAbsent(l.root.Remove(l.name)) == nil {
		return nil
	}
	entries, _ := l.list()
	for _, entry := range entries {
		if entry.IsDir() {
			_ = l.join(entry.Name()).prune()
		}
	}
	return unlessAbsent(l.root.Remove(l.name))
}

// write makes a new file that outlasts a power cut.
func (l location) write(content io.Reader, mode fs.FileMode) error {
	if err := l.parent().makeDir(); err != nil {
		return err
	}
	file, err := l.root.OpenFile(l.name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Sync(), file.Close())
}

// rename fails, with fs.ErrExist, if the new name is in use.
func (l location) rename(to location) error { return files.MoveNewIn(l.root, l.name, to.root, to.name) }

func (l location) renameToFirstFree(root *os.Root, names []string) (to location, err error) {
	for _, name := range names {
		to = location{root, name}
		if err = to.parent().makeDir(); err != nil {
			continue
		}
		if err = l.rename(to); !errors.Is(err, fs.ErrExist) {
			break
		}
	}
	return to, err
}

// copyTo passes a regular file to write, and calls advance before each piece.
func (l location) copyTo(write func(io.Reader, fs.FileInfo) error, advance func() error) error {
	file, err := l.open()
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is no regular file", l)
	}
	return write(watchedReader{file, advance}, info)
}

func (l location) writeTo(to io.Writer, advance func() error) (size int64, err error) {
	err = l.copyTo(func(content io.Reader, _ fs.FileInfo) error {
		size, err = io.Copy(to, content)
		return err
	}, advance)
	return size, err
}

type watchedReader struct {
	file    io.Reader
	advance func() error
}

func (r watchedReader) Read(piece []byte) (int, error) {
	if err := r.advance(); err != nil {
		return 0, err
	}
	return r.file.Read(piece)
}
