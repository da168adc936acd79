package folders

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
	"unicode"

	"github.com/jobgate/jobgate/tasks/filejobs"
	"github.com/jobgate/jobgate/workerd/files"
)

// machineFault is a failure that is the machine's fault, and not the file's.
type machineFault struct{ error }

func (m machineFault) Unwrap() error { return m.error }

// IsMachineFault reports whether the same would have failed for any file of the folder.
func IsMachineFault(err error) bool { return errors.As(err, new(machineFault)) }

// IsGone reports whether Fetch found the folder, but not the file.
func IsGone(err error) bool { return errors.Is(err, errNoFile) }

// ErrStillWritten means that a file was taken while its writer had only paused.
var ErrStillWritten = errors.New("it is still being written, by a program that pauses for longer than the folder's input_delay")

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
	file   filejobs.File
	runDir string

	// These tell whether the program has changed the copy.
	fetched  fs.FileInfo
	checksum hash.Hash32
}

// Fetch copies a job's file to local disk. It returns when ctx ends, even if the share is dead.
func (s *Set) Fetch(ctx context.Context, folderName string, file filejobs.File) (*Copy, error) {
	f, err := s.find(ctx, folderName)
	if err != nil {
		return nil, machineFault{err}
	}
	trySend(f.slotFreed, struct{}{})
	scratch, err := s.scratch.folder()
	if err != nil {
		return nil, machineFault{err}
	}
	c := &Copy{InputDelay: f.InputDelay, folder: f, name: folderName, file: file, checksum: crc32.NewIEEE()}
	c.runDir = filepath.Join(scratch, rand.Text()[:12])
	local := filepath.Join(c.runDir, localName(file.Path))
	c.Stdin, c.Dir = f.StdinFor(local, file.Path), filepath.Dir(local)
	err = c.withOriginal(ctx, func(share *share, original location, info fs.FileInfo, advance func() error) error {
		// No program runs whose results would have nowhere to go.
		if err := share.checkDestinations(); err != nil {
			return err
		}
		if err := checkFits(scratch, info.Size()); err != nil {
			return err
		}
		c.Stamp = stampOf(info)
		err := original.copyTo(func(content io.Reader, info fs.FileInfo) error {
			return writeLocal(local, io.TeeReader(content, c.checksum), info)
		}, advance)
		if err = errors.Join(err, advance()); err != nil {
			// Fetch may have returned long ago.
			_ = os.RemoveAll(c.runDir)
		}
		return err
	})
	if err == nil {
		c.fetched, err = os.Stat(local)
	}
	if err != nil {
		c.Remove()
		return nil, err
	}
	return c, nil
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
		return machineFault{err}
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	// Large pieces, since each may be a round trip to the server.
	_, err = io.CopyBuffer(localDisk{file}, content, make([]byte, min(original.Size()+512, 1<<20)))
	return errors.Join(err, file.Close(), os.Chtimes(path, time.Time{}, original.ModTime()))
}

// localDisk blames a failed write, as on a full disk, on this machine and not on
// the file, unless that has met a limit which checkFits cannot see.
type localDisk struct{ file io.Writer }

func (d localDisk) Write(data []byte) (int, error) {
	n, err := d.file.Write(data)
	if err != nil && !errors.Is(err, syscall.EFBIG) && !errors.Is(err, syscall.EDQUOT) {
		err = machineFault{err}
	}
	return n, err
}

// CheckUnchanged gives ErrStillWritten if the original is known to differ from the copy.
func (c *Copy) CheckUnchanged(ctx context.Context) error {
	err := c.withOriginal(ctx, func(*share, location, fs.FileInfo, func() error) error { return nil })
	if errors.Is(err, ErrStillWritten) {
		return err
	}
	// The file is checked again when it is put away.
	return nil
}

// Remove deletes the copy, with whatever the program has put beside it, and has
// the original put away once the run's outcome is stored.
func (c *Copy) Remove() {
	if err := os.RemoveAll(c.runDir); err != nil {
		c.folder.log.Warn("a local copy stays until the daemon stops", "error", err)
	}
	trySend(c.folder.runEnded, c.file.JobID)
}

// withOriginal does some work unless the file is being written, or has changed since it was copied.
func (c *Copy) withOriginal(ctx context.Context, work func(share *share, original location, info fs.FileInfo, advance func() error) error) error {
	if c.folder.isRetired() {
		c.folder = cmp.Or(c.folder.duplicate(), c.folder)
	}
	f := c.folder
	return f.unlessStuck(ctx, func(advance func() error) error {
		share, err := f.open()
		if err != nil {
			return machineFault{err}
		}
		defer share.close()
		if share.inStore.Name() != c.name {
			return machineFault{fmt.Errorf("%s is no longer the folder that the file came from", f.Path)}
		}
		original, info, err := share.locate(c.file)
		if err != nil {
			return err
		}
		if !info.Mode().IsRegular() {
			return fmt.Errorf("%s is no regular file", original)
		}
		if _, err := files.CheckUnused(original.root, original.name); errors.Is(err, files.ErrInUse) || c.Stamp != "" && c.Stamp != stampOf(info) {
			return ErrStillWritten
		}
		if err = work(share, original, info, advance); err != nil && advance() == nil {
			// A share that went away in the middle is not the file's fault.
			for _, dir := range []string{f.Path, f.ArchivePath()} {
				if away := files.CheckMounted(dir); unlessAbsent(away) != nil {
					return machineFault{away}
				}
			}
		}
		return err
	})
}

// unlessStuck leaves work behind when ctx ends, or when it has not advanced for a
// lease: nothing interrupts a call to a dead share. Until stuck work has come back,
// other runs fail at once, and so free their slots.
func (f *folder) unlessStuck(ctx context.Context, work func(advance func() error) error) error {
	silent := machineFault{fmt.Errorf("%s has not answered for %s (workerd.lease)", f.Path, f.set.lease)}
	if f.stuck.Load() > 0 {
		return silent
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var err error
	advanced, done := make(chan struct{}, 1), make(chan struct{})
	go func() {
		defer close(done)
		err = work(func() error {
			trySend(advanced, struct{}{})
			return ctx.Err()
		})
	}()
	for {
		select {
		case <-advanced:
		case <-done:
			return err
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(f.set.lease):
			f.stuck.Add(1)
			go func() {
				<-done
				f.stuck.Add(-1)
			}()
			return silent
		}
	}
}
