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

// spot is a path, with slashes, inside a root.
type spot struct {
	root *os.Root
	name string
}

func (s spot) String() string        { return filepath.Join(s.root.Name(), s.name) }
func (s spot) join(name string) spot { return spot{s.root, path.Join(s.name, name)} }
func (s spot) parent() spot          { return spot{s.root, path.Dir(s.name)} }
func (s spot) makeDir() error        { return s.root.MkdirAll(s.name, dirMode) }

// tidy removes what does no harm if it stays.
func (s spot) tidy() { _ = s.root.RemoveAll(s.name) }

func (s spot) open() (*os.File, error) { return files.Open(s.root, s.name) }

func (s spot) list() ([]fs.DirEntry, error) {
	dir, err := s.open()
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

// firstFile returns the first spot that has anything in it, or errNoFile.
func firstFile(spots ...spot) (spot, fs.FileInfo, error) {
	for _, s := range spots {
		if info, err := s.root.Lstat(s.name); err == nil || unlessAbsent(err) != nil {
			return s, info, err
		}
	}
	return spot{}, nil, errNoFile
}

// fileInside returns the relative path of a file under a folder, if there is one.
func (s spot) fileInside() (string, error) {
	entries, err := s.list()
	for _, entry := range entries {
		if !entry.IsDir() {
			return entry.Name(), nil
		}
		if inside, err := s.join(entry.Name()).fileInside(); inside != "" || err != nil {
			return entry.Name() + "/" + inside, err
		}
	}
	return "", unlessAbsent(err)
}

// prune removes a folder unless a file is in it. After that, a machine that was
// frozen on its way to move a file in there can no longer do so.
func (s spot) prune() error {
	if unlessAbsent(s.root.Remove(s.name)) == nil {
		return nil
	}
	entries, _ := s.list()
	for _, entry := range entries {
		if entry.IsDir() {
			_ = s.join(entry.Name()).prune()
		}
	}
	return unlessAbsent(s.root.Remove(s.name))
}

// write makes a new file that outlasts a power cut.
func (s spot) write(content io.Reader, mode fs.FileMode) error {
	if err := s.parent().makeDir(); err != nil {
		return err
	}
	file, err := s.root.OpenFile(s.name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Sync(), file.Close())
}

// rename fails, with fs.ErrExist, if the new name is in use.
func (s spot) rename(to spot) error { return files.MoveNewIn(s.root, s.name, to.root, to.name) }

// stampOf changes when a file is written to. It has whole seconds, in which
// machines agree whatever their protocol.
func stampOf(info fs.FileInfo) string {
	return fmt.Sprintf("%d-%d", info.Size(), info.ModTime().Unix())
}

// copyTo passes a regular file to write, and calls advance before each piece.
func (s spot) copyTo(write func(io.Reader, fs.FileInfo) error, advance func() error) error {
	file, err := s.open()
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is no regular file", s)
	}
	return write(watchedReader{file, advance}, info)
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
