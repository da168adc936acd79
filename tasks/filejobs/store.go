// Package filejobs ties jobs to the files of shared folders, so that each file gets one
// job, and one machine at a time moves it.
package filejobs

import (
	"embed"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/internal/conn"
)

//go:embed *.lua
var scripts embed.FS

// Store keeps which job each file has.
type Store struct {
	conn   *conn.Conn
	limits tasks.Limits
}

// Of returns this package's view of a store. It costs nothing, and needs no closing.
func Of(store *tasks.Store) *Store { return &Store{store.Conn(), store.Limits()} }
