package jobfiles

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jobgate/jobgate/workerd/fields"
	"github.com/jobgate/jobgate/workerd/files"
	"github.com/jobgate/jobgate/workerd/paths"
)

// longestName is in bytes, and holds on every usual file system.
const longestName = 255

// Published tells a job's client where its results are. A nil field changes nothing.
type Published struct {
	Metadata *string
	// Note has the paths for which the metadata has no place.
	Note *string
}

// Publish gives all outputs their final names, or none, and writes those into the job's metadata.
// A flush can take long, so confirm comes after it and can still call that off.
func (s *Set) Publish(metadata string, confirm func() error) (published Published, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, o := range s.outputs {
		if err := o.flush(); err != nil {
			return published, s.blame(o.field, o.client, fileError{err})
		}
	}
	if len(s.outputs) > 0 {
		if err := confirm(); err != nil {
			return published, err
		}
	}
	var moved, unplaced []string
	for _, o := range s.outputs {
		name, err := o.publish(&moved)
		if err != nil {
			for _, path := range moved {
				_ = os.RemoveAll(path)
			}
			return Published{}, s.blame(o.field, o.client, fileError{err})
		}
		if s.copyDir != "" && paths.Contains(s.copyDir, o.folder) {
			// It goes on to the archive, with its input.
			continue
		}
		client := paths.Join(o.clientFolder, name)
		// The metadata of a job from a shared folder is not what its program read. Nor may a path replace all of the program's own result.
		hasPlace := s.copyDir == "" && (o.field.From != "" || slices.Contains([]string{"", o.client}, strings.TrimSpace(metadata)))
		if edited, err := fields.Replace(metadata, o.field, client); hasPlace && err == nil {
			metadata, published.Metadata = edited, &edited
		} else {
			unplaced = append(unplaced, client)
			published.Note = new(strings.Join(unplaced, "\n"))
		}
	}
	return published, nil
}

// flush checks that the program has written the file, and puts all that it wrote on the disk.
func (o *output) flush() error {
	var written []string
	err := filepath.WalkDir(filepath.Dir(o.staged), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		written = append(written, entry.Name())
		return flush(path)
	})
	if _, missing := os.Lstat(o.staged); err != nil || missing == nil {
		return err
	} else if len(written) == 0 {
		return errors.New("the program ended well, but did not write the file")
	}
	return fmt.Errorf("the program did not write %s, but %.500s", filepath.Base(o.staged), strings.Join(written, ", "))
}

func flush(path string) error {
	// Windows flushes only what is open for writing, and a program may have made its result read-only.
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if errors.Is(err, fs.ErrPermission) {
		return nil
	} else if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// publish moves the file into its folder, and returns its name there. Other files that the program
// wrote beside it, such as a playlist's segments, go first and keep their names if those are free.
func (o *output) publish(moved *[]string) (name string, err error) {
	dir := filepath.Dir(o.staged)
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	move := func(from, stem, extension string, tryPlain bool) error {
		if name, err = o.move(from, stem, extension, tryPlain); err == nil {
			*moved = append(*moved, filepath.Join(o.folder, name))
		}
		return err
	}
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); path != o.staged {
			stem, extension := cutExtension(entry.Name())
			if err := move(path, stem, extension, true); err != nil {
				return "", err
			}
		}
	}
	if err := move(o.staged, o.stem, o.extension, o.isNamed); err != nil {
		return "", err
	}
	files.SyncFolder(o.folder)
	return name, nil
}

func (o *output) move(from, stem, extension string, tryPlain bool) (name string, err error) {
	if name = stem + extension; tryPlain {
		if err := files.MoveNew(from, filepath.Join(o.folder, name)); !errors.Is(err, fs.ErrExist) {
			return name, err
		}
	}
	name = "_" + o.guid + extension
	name = strings.ToValidUTF8(stem[:min(len(stem), max(longestName-len(name), 0))], "") + name
	return name, files.MoveNew(from, filepath.Join(o.folder, name))
}
