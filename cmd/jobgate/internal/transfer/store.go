package transfer

import (
	"cmp"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/jobgate/jobgate/cmd/jobgate/internal/exit"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/node"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/embedded"
)

// openStore connects import and export to the store. An embedded store that is not
// running is opened for the command alone, so that no job changes meanwhile.
func (s *session) openStore(mayCreate bool) (store *tasks.Store, closeStore func() error, err error) {
	// A Redis that would lose its jobs in a crash needs its backup most of all.
	open := tasks.Inspect
	if mayCreate {
		open = tasks.Open
	}
	store, err = node.OpenStore(s.Ctx, s.Config, open)
	if err == nil {
		return store, store.Close, nil
	} else if !errors.Is(err, embedded.ErrNotRunning) {
		return nil, nil, exit.Unreachable.Errorf("%w", err)
	}
	folder, removeFolder := s.Config.DataDir, func() error { return nil }
	switch _, err := os.Stat(filepath.Join(folder, "store")); {
	case !errors.Is(err, fs.ErrNotExist):
	case !mayCreate:
		return nil, nil, exit.Unreachable.Errorf("redis.url is not set, and there is no embedded store in %s\nName the settings with --config", folder)
	case s.Is("dry-run"):
		if folder, err = os.MkdirTemp("", "jobgate-dry-run-"); err != nil {
			return nil, nil, err
		}
		removeFolder = func() error { return os.RemoveAll(folder) }
	default:
		s.Aside.Say("redis.url is not set, so this makes a new embedded store in %s.", folder)
	}
	own, err := embedded.Open(folder, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, nil, cmp.Or(err, removeFolder())
	}
	if store, err = tasks.Open(s.Ctx, own.URL(), s.Config.Limits.Limits); err != nil {
		return nil, nil, cmp.Or(err, own.Close(), removeFolder())
	}
	return store, func() error { return cmp.Or(store.Close(), own.Close(), removeFolder()) }, nil
}
