package tasks

import (
	"context"
	"strings"

	"github.com/jobgate/jobgate/tasks/internal/conn"
	"github.com/jobgate/jobgate/tasks/internal/resp"
)

var (
	abortScript  = conn.NewScript(scripts, "abort", conn.Durable)
	resetScript  = conn.NewScript(scripts, "reset", conn.Durable)
	deleteScript = conn.NewScript(scripts, "delete", conn.Durable)
)

// Abort makes a waiting job Aborted, and tells a running one to stop. It returns
// false, and changes nothing, if the job has completed or failed. An unknown id
// is ErrNotFound.
func (s *Store) Abort(ctx context.Context, id string, reason *string) (bool, error) {
	if len(resp.OrEmpty(reason)) > s.limits.Metadata {
		return false, conn.OverLimit("bytes in an abort reason", s.limits.Metadata, "limits.metadata")
	}
	reply, err := s.conn.ChangeJob(ctx, abortScript, id, "reason", reason)
	return resp.Text(reply, 0) == "ok", err
}

// Changes are what a reset replaces. An empty field keeps the job's value.
type Changes struct {
	Type     string `json:"type"`
	Metadata string `json:"metadata"`
}

// Reset makes a job New again, whatever its status, and returns its type. A run
// in progress is stopped, and nothing more that it reports is stored. A fleet job
// loses all its parts, since it makes them anew. An unknown id is ErrNotFound.
func (s *Store) Reset(ctx context.Context, id string, changes Changes) (jobType *string, err error) {
	if err := s.limits.CheckType(changes.Type); err != nil {
		return nil, err
	}
	if err := s.limits.CheckMetadata(changes.Metadata); err != nil {
		return nil, err
	}
	var reply any
	for again := true; again; again = resp.Text(reply, 0) == "again" {
		reply, err = s.conn.ChangeJob(ctx, resetScript, id,
			"metadata", resp.UnlessEmpty(changes.Metadata), "type", resp.UnlessEmpty(changes.Type), "queue", Queue(changes.Type), "max_types", s.limits.Types)
		if err != nil {
			return nil, err
		}
	}
	if err := conn.Refusal(resp.Text(reply, 0), resp.Text(reply, 1), s.limits.Types); err != nil {
		return nil, err
	}
	if name, typed := strings.CutPrefix(resp.Text(reply, 1), "="); typed {
		return &name, nil
	}
	return nil, nil
}

// Delete removes a job in any status, and tells a running one to stop. An
// unknown id is ErrNotFound.
func (s *Store) Delete(ctx context.Context, id string) error {
	_, err := s.conn.ChangeJob(ctx, deleteScript, id)
	return err
}
