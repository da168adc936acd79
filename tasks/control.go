package tasks

import (
	"context"
	"strings"
)

var (
	abortScript  = newScript("abort")
	resetScript  = newScript("reset")
	deleteScript = newScript("delete")
)

// Abort makes a waiting job Aborted, and tells a running one to stop. It returns
// false, and changes nothing, if the job has completed or failed. An unknown id
// is ErrNotFound.
func (s *Store) Abort(ctx context.Context, id string, reason *string) (bool, error) {
	if len(orEmpty(reason)) > s.limits.Metadata {
		return false, &LimitError{"bytes in an abort reason", s.limits.Metadata, "limits.metadata"}
	}
	reply, err := s.runOnJob(ctx, s.runOnce, abortScript, id, "statuses", s.guard, "reason", reason)
	return textAt(reply, 0) == "ok", err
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
	for again := true; again; again = textAt(reply, 0) == "again" {
		reply, err = s.runOnJob(ctx, s.runOnce, resetScript, id, "statuses", s.guard,
			"metadata", unlessEmpty(changes.Metadata), "type", unlessEmpty(changes.Type), "queue", Queue(changes.Type), "max_types", s.limits.Types)
		if err != nil {
			return nil, err
		}
	}
	if err := s.limits.refusal(textAt(reply, 0), textAt(reply, 1)); err != nil {
		return nil, err
	}
	if name, typed := strings.CutPrefix(textAt(reply, 1), "="); typed {
		return &name, nil
	}
	return nil, nil
}

// Delete removes a job in any status, and tells a running one to stop. An
// unknown id is ErrNotFound.
func (s *Store) Delete(ctx context.Context, id string) error {
	_, err := s.runOnJob(ctx, s.runOnce, deleteScript, id, "statuses", s.guard)
	return err
}

func unlessEmpty(value string) *string {
	if value == "" {
		return nil
	}
	return &value
}
