// Package workers keeps the list of live worker daemons, passes settings and pauses to
// them, and says why a job is still waiting for one.
package workers

import (
	"embed"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/internal/conn"
)

//go:embed *.lua
var scripts embed.FS

// Store reads and changes what is known of the workers.
type Store struct {
	conn   *conn.Conn
	limits tasks.Limits
}

// Of returns this package's view of a store. It costs nothing, and needs no closing.
func Of(store *tasks.Store) *Store { return &Store{store.Conn(), store.Limits()} }
