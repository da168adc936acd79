package paths

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/jobgate/jobgate/backoff"
	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/workerd/files"
)

const recheckEvery = time.Second

// ErrNotMounted marks a fault of the machine, for which no job is to blame.
var ErrNotMounted = errors.New("a folder of workerd.paths is out of reach")

// Monitor keeps a daemon's Map, and knows which of its folders are out of reach.
type Monitor struct {
	log *slog.Logger
	// changed is called when a folder goes or comes back.
	changed func()

	mu      sync.Mutex
	current Map
	checked bool
	away    map[string]outage // by folder
}

type outage struct {
	cause error
	probe func() error
}

// NewMonitor returns a monitor without folders.
func NewMonitor(log *slog.Logger, changed func()) *Monitor {
	return &Monitor{log: log, changed: changed, away: map[string]outage{}}
}

// Map returns the current folders.
func (m *Monitor) Map() Map {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.current
}

// SetMap replaces the folders.
func (m *Monitor) SetMap(edited Map) {
	defer m.changed()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.current, m.checked = edited, false
	maps.DeleteFunc(m.away, func(folder string, _ outage) bool {
		return !slices.ContainsFunc(edited, func(share settings.PathMapping) bool { return share.To == folder })
	})
}

// Run looks at each new folder once, and at those that are out of reach until they
// are back. It leaves the others alone, so that an idle worker keeps no disk awake.
func (m *Monitor) Run(ctx context.Context) {
	for {
		m.mu.Lock()
		current, checked, away := m.current, m.checked, maps.Clone(m.away)
		m.checked = true
		m.mu.Unlock()
		for _, share := range current {
			if _, isAway := away[share.To]; !checked && !isAway && ctx.Err() == nil {
				_ = m.probe(share.To, func() error { return files.CheckMounted(share.To) })
			}
		}
		for folder, outage := range away {
			if ctx.Err() == nil {
				_ = m.probe(folder, outage.probe)
			}
		}
		if !backoff.Sleep(ctx, recheckEvery) {
			return
		}
	}
}

// Check returns ErrNotMounted if a path's share, or one that is mounted within it, is out of reach.
func (m *Monitor) Check(p Path) error {
	if err := m.probe(p.Share.To, func() error { return files.CheckMounted(p.Share.To) }); err != nil || p.Local == p.Share.To {
		return err
	}
	// An error number is about the path itself, which is the client's.
	err := files.CheckMounted(p.Local)
	if _, hasNumber := errors.AsType[syscall.Errno](err); err == nil || hasNumber || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrNotMounted, err)
}

// CheckMissing is for an input that does not exist. A share's folder with nothing at all
// in it is then taken for a mount point whose share was never mounted.
func (m *Monitor) CheckMissing(p Path) error {
	if p.Share.From == "" {
		return nil
	}
	return m.probe(p.Share.To, func() error { return files.CheckNotBare(p.Share.To) })
}

func (m *Monitor) probe(folder string, probe func() error) error {
	err := probe()
	m.mu.Lock()
	_, wasAway := m.away[folder]
	if delete(m.away, folder); err != nil {
		err = fmt.Errorf("%w: %w", ErrNotMounted, err)
		m.away[folder] = outage{err, probe}
	}
	m.mu.Unlock()
	switch {
	case wasAway == (err != nil):
		return err
	case err != nil:
		m.log.Error("jobs that need this folder wait, or go to other machines", "folder", folder, "error", err)
	default:
		m.log.Info("the folder is back", "folder", folder)
	}
	m.changed()
	return err
}

// Problem says what is out of reach, if anything, and whether that is all there is.
func (m *Monitor) Problem() (problem string, all bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	all = true
	for _, share := range slices.Backward(m.current) {
		if outage, isAway := m.away[share.To]; isAway {
			problem = outage.cause.Error()
		} else {
			all = false
		}
	}
	return problem, all && problem != ""
}
