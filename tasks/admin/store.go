// Package admin has what operators need besides a client's calls: changes to many jobs,
// counts by type, Asynq's lists, the admin token, and how safe the store is.
package admin

import (
	"context"
	"embed"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/internal/conn"
)

//go:embed *.lua
var scripts embed.FS

// Store answers an operator's questions.
type Store struct {
	jobs *tasks.Store
	conn *conn.Conn
}

// Of returns this package's view of a store. It costs nothing, and needs no closing.
func Of(store *tasks.Store) *Store { return &Store{store, store.Conn()} }

// Ready is Ping, but returns ErrFull for a full store. Reads and deletes still work then.
func (s *Store) Ready(ctx context.Context) error { return s.conn.Ready(ctx) }

// Assessment says how safe jobs are from one kind of trouble.
type Assessment = conn.Assessment

// Assess says what a crash or a failover of Redis could lose, and how full it is.
func (s *Store) Assess(ctx context.Context) ([]Assessment, error) { return s.conn.Assess(ctx) }

var adminTokenScript = conn.NewScript(scripts, "admin_token", conn.Transient)

// ShareAdminToken returns the admin token that all gateways of the store use. The
// given one becomes that if there is none, or if replace is set. An empty one only reads.
func (s *Store) ShareAdminToken(ctx context.Context, token string, replace bool) (string, error) {
	reply, err := s.conn.Run(ctx, adminTokenScript, "token", token, "replace", replace)
	shared, _ := reply.(string)
	return shared, err
}
