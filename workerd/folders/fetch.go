package folders

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/jobgate/jobgate/tasks"
)

// unreachable is a failure that is the machine's fault, and not the file's.
type unreachable struct{ error }

func (u unreachable) Unwrap() error { return u.error }

// IsMachineFault reports whether Fetch would have failed for any file of the folder.
func IsMachineFault(err error) bool { return errors.As(err, new(unreachable)) }

// IsGone reports whether Fetch found the folder, but not the file.
func IsGone(err error) bool { return errors.Is(err, errNoFile) }

// Copy is a run's local copy of its file.
type Copy struct {
	Stdin string
	// Dir is the folder that the copy is in. What a successful run leaves there is kept.
	Dir string
	// Stamp stands for the contents that were copied.
	Stamp string
	// InputDelay is the folder's.
	InputDelay time.Duration

	folder *folder
	name   string // the folder's, in the store
	file   tasks.File
	dir    string
}

// Fetch copies a job's file to local disk. It returns when ctx ends, even if the share is dead.
func (s *Set) Fetch(ctx context.Context, folderName string, file tasks.File) (*Copy, error) {
	f, err := s.find(ctx, folderName)
	if err != nil {
		return nil, unreachable{err}
	}
	offer(f.moreRoom, struct{}{})
	scratch, err := s.scratch.folder()
	if err != nil {
		return nil, unreachable{err}
	}
	c := &Copy{InputDelay: f.InputDelay, folder: f, name: folderName, file: file, dir: filepath.Join(scratch, rand.Text()[:12])}
	local := filepath.Join(c.dir, localName(file.Path))
	c.Stdin, c.Dir = f.StdinFor(local, file.Path), filepath.Dir(local)
	c.Stamp, err = c.onOriginal(ctx, func(original spot, advance func() error) error {
		err := original.copyTo(func(content io.Reader, info fs.FileInfo) error { return writeLocal(local, content, info) }, advance)
		if err = errors.Join(err, advance()); err != nil {
			// Fetch may have returned long ago.
			_ = os.RemoveAll(c.dir)
		}
		return err
	})
	if err != nil {
		c.Remove()
		return nil, err
	}
	return c, nil
}

// find waits up to a lease for folders that are still being reached for the first time.
func (s *Set) find(ctx context.Context, name string) (*folder, error) {
	for began := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		wait := false
		for _, f := range s.folders {
			known := f.name.Load()
			if known != nil && *known == name {
				return f, nil
			}
			if known == nil && time.Since(began) >= f.lease {
				// Later runs need not wait as well.
				f.name.CompareAndSwap(nil, new(""))
			}
			wait = wait || known == nil
		}
		if !wait || ctx.Err() != nil {
			return nil, errors.New("the file's folder is not among this machine's folders, or cannot be reached")
		}
	}
}

// localName replaces what would not survive a line of text, XML or JSON, so that the program finds its copy.
func localName(relative string) string {
	return strings.Map(func(character rune) rune {
		if unicode.IsControl(character) || '\uFFFD' <= character && character <= '\uFFFF' {
			return '_'
		}
		return character
	}, relative)
}

func writeLocal(path string, content io.Reader, original fs.FileInfo) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return unreachable{err}
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	// Large pieces, since each may be a round trip to the server.
	_, err = io.CopyBuffer(localDisk{file}, content, make([]byte, min(original.Size()+512, 1<<20)))
	return errors.Join(err, file.Close(), os.Chtimes(path, time.Time{}, original.ModTime()))
}

// localDisk blames a failed write, as on a full disk, on this machine and not on the file.
type localDisk struct{ file io.Writer }

func (d localDisk) Write(data []byte) (int, error) {
	n, err := d.file.Write(data)
	if err != nil {
		return n, unreachable{err}
	}
	return n, nil
}

// IsStale reports whether the original is known to have been written to since it was copied.
func (c *Copy) IsStale(ctx context.Context) bool {
	stamp, err := c.onOriginal(ctx, func(spot, func() error) error { return nil })
	return err == nil && stamp != c.Stamp
}

// Remove deletes the copy, with whatever the program has put beside it, and has
// the original seen to once the run's outcome is stored.
func (c *Copy) Remove() {
	if err := os.RemoveAll(c.dir); err != nil {
		c.folder.log.Warn("a local copy stays until the daemon stops", "error", err)
	}
	offer(c.folder.runEnded, c.file.JobID)
}

// onOriginal returns the stamp that the file had before some work on it.
func (c *Copy) onOriginal(ctx context.Context, work func(original spot, advance func() error) error) (string, error) {
	return c.folder.unlessStuck(ctx, func(advance func() error) (string, error) {
		share, err := c.folder.reach()
		if err != nil {
			return "", unreachable{err}
		}
		defer share.close()
		if share.inStore.Name() != c.name {
			return "", unreachable{fmt.Errorf("%s is no longer the folder that the file came from", c.folder.Path)}
		}
		original, info, err := share.locate(c.file)
		if err != nil {
			return "", err
		}
		if !info.Mode().IsRegular() {
			return "", fmt.Errorf("%s is no regular file", original)
		}
		return stampOf(info), work(original, advance)
	})
}

// unlessStuck leaves work behind when ctx ends, or when it has not advanced for a
// lease: nothing interrupts a call to a dead share. Until stuck work has come back,
// other runs fail at once, and so free their slots.
func (f *folder) unlessStuck(ctx context.Context, work func(advance func() error) (string, error)) (string, error) {
	silent := unreachable{fmt.Errorf("%s has not answered for %s (workerd.lease)", f.Path, f.lease)}
	if f.stuck.Load() > 0 {
		return "", silent
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var answer string
	var err error
	advanced, done := make(chan struct{}, 1), make(chan struct{})
	go func() {
		defer close(done)
		answer, err = work(func() error {
			offer(advanced, struct{}{})
			return ctx.Err()
		})
	}()
	for {
		select {
		case <-advanced:
		case <-done:
			return answer, err
		case <-ctx.Done():
			return "", ctx.Err()
		case <-time.After(f.lease):
			f.stuck.Add(1)
			go func() {
				<-done
				f.stuck.Add(-1)
			}()
			return "", silent
		}
	}
}
