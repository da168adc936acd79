// Package runs is a worker's side of a job. A claim starts a run under a token, renewals
// keep its lease and store its progress, and a finish stores its result.
package runs

import (
	"embed"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/internal/conn"
)

//go:embed *.lua
var scripts embed.FS

// Store starts, renews and ends runs.
type Store struct {
	conn   *conn.Conn
	limits tasks.Limits
}

// Of returns this package's view of a store. It costs nothing, and needs no closing.
func Of(store *tasks.Store) *Store { return &Store{store.Conn(), store.Limits()} }
