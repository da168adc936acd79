package jobfiles

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jobgate/jobgate/backoff"
)

const (
	// partialFolder lies in an output's folder while runs write there, with a subfolder for each output.
	partialFolder = ".jobgate-partial"
	// A live run touches its subfolders, so one that has rested for abandonedAfter is a dead machine's.
	touchEvery, abandonedAfter = 5 * time.Minute, time.Hour
)

// staging makes the folders that one run's outputs are written in. Their names start with job and run.
type staging struct {
	job, run string
	made     int
	track    func(path string) (untrack func(), err error)
}

// make returns a new folder within a result's own, which is thus on the same file system
// and hands down the same access rights.
func (s *staging) make(folder string) (dir string, remove func() error, err error) {
	s.made++
	parent := filepath.Join(folder, partialFolder)
	dir = filepath.Join(parent, fmt.Sprint(s.job, s.run, ".", s.made))
	untrack, err := s.track(dir)
	if err != nil {
		return "", nil, err
	}
	info, err := makeInPartialFolder(folder, dir)
	if err != nil {
		untrack()
		return "", nil, err
	}
	// Times on a share are its server's, whose clock may be hours off.
	s.removeAbandoned(parent, info.ModTime())
	inUse, release := context.WithCancel(context.Background())
	go keepFresh(inUse, dir, time.Until(info.ModTime()))
	return dir, func() error {
		release()
		// What cannot be removed now stays tracked, for the guardian or the next start.
		if err := os.RemoveAll(dir); err != nil {
			return err
		}
		_ = os.Remove(parent) // fails while other runs use it
		untrack()
		return nil
	}, nil
}

func makeInPartialFolder(folder, dir string) (fs.FileInfo, error) {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return nil, err
	}
	info, err := os.Stat(folder)
	if err != nil {
		return nil, err
	}
	// Another run may remove the parent at any moment, as it ends.
	for range 100 {
		parent := filepath.Dir(dir)
		if err = os.Mkdir(parent, 0o777); err == nil {
			// Whoever may write results here may stage them too. Not every share has modes.
			_ = os.Chmod(parent, info.Mode())
		} else if !errors.Is(err, fs.ErrExist) {
			return nil, err
		} else if found, err := os.Lstat(parent); err == nil && !found.IsDir() {
			return nil, fmt.Errorf("%s is a file or a link", parent)
		}
		if err = os.Mkdir(dir, 0o777); err == nil {
			return os.Stat(dir)
		} else if !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return nil, err
}

func keepFresh(ctx context.Context, dir string, serverAhead time.Duration) {
	for backoff.Sleep(ctx, touchEvery) {
		now := time.Now().Add(serverAhead)
		_ = os.Chtimes(dir, now, now)
	}
}

// removeAbandoned removes what this job's earlier runs and dead machines have left.
func (s *staging) removeAbandoned(parent string, now time.Time) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || strings.HasPrefix(entry.Name(), s.job+s.run) {
			continue
		}
		if strings.HasPrefix(entry.Name(), s.job) || now.Sub(info.ModTime()) > abandonedAfter {
			_ = os.RemoveAll(filepath.Join(parent, entry.Name()))
		}
	}
}
