// Package backup copies jobs out of a store and back, and keeps them in files: the JSON
// Lines of `jobgate export`, and the old jobs that retention removes.
package backup

import (
	"embed"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/internal/conn"
	"github.com/jobgate/jobgate/tasks/workers"
)

//go:embed *.lua
var scripts embed.FS

// Store dumps and restores jobs.
type Store struct {
	workers *workers.Store
	conn    *conn.Conn
	limits  tasks.Limits
}

// Of returns this package's view of a store. It costs nothing, and needs no closing.
func Of(store *tasks.Store) *Store { return &Store{workers.Of(store), store.Conn(), store.Limits()} }
