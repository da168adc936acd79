package tasks

import (
	"context"
	"fmt"

	"github.com/jobgate/jobgate/tasks/internal/conn"
	"github.com/jobgate/jobgate/tasks/internal/layout"
	"github.com/jobgate/jobgate/tasks/internal/resp"
)

var (
	getScript        = conn.NewScript(scripts, "get", conn.Transient)
	clientJobsScript = conn.NewScript(scripts, "client_jobs", conn.Transient)
	partsScript      = conn.NewScript(scripts, "parts", conn.Transient)
)

// Get returns a job, or ErrNotFound.
func (s *Store) Get(ctx context.Context, id string) (*Job, error) {
	reply, err := s.conn.OnJob(ctx, id, func() (any, error) { return s.gets.Call(ctx, id) })
	if err != nil {
		return nil, err
	}
	return jobIn(reply), nil
}

// getJobs returns get.lua's replies for the first of the ids. A preview of 0 means all the metadata.
func (s *Store) getJobs(ctx context.Context, preview int, ids []string) ([]any, error) {
	replies, err := s.conn.Run(ctx, getScript, "preview", preview, "jobs", conn.Spellings(ids))
	return resp.List(replies), err
}

// ClientJobs returns the ids of a user token's jobs, oldest first.
func (s *Store) ClientJobs(ctx context.Context, userToken string) ([]string, error) {
	ids := []string{}
	for token, cursor := layout.Digest(userToken), "-inf"; cursor != ""; {
		reply, err := s.conn.Run(ctx, clientJobsScript, "token_digest", token, "cursor", cursor)
		if err != nil {
			return nil, err
		}
		cursor, ids = resp.Text(reply, 0), append(ids, resp.Texts(resp.Item(reply, 1))...)
	}
	return ids, nil
}

// Previews returns those of the jobs that exist, in order, each with only the start of its metadata.
func (s *Store) Previews(ctx context.Context, ids []string) (jobs []Job, err error) {
	// Redis takes 50 µs for each.
	const atOnce = 200
	jobs = make([]Job, 0, len(ids))
	for len(ids) > 0 {
		replies, err := s.getJobs(ctx, PreviewLength, ids[:min(len(ids), atOnce)])
		if err != nil {
			return nil, err
		}
		for _, reply := range replies {
			if resp.Text(reply, 0) == "ok" {
				jobs = append(jobs, *jobIn(reply))
			}
		}
		ids = ids[len(replies):]
	}
	return jobs, nil
}

// PartCounts say how far a fleet job is. A part that was aborted or deleted counts as failed.
type PartCounts struct {
	Total     int `json:"total"`
	Completed int `json:"completed"`
	Failed    int `json:"failed"`
}

func decodePartCounts(stored string) *PartCounts {
	var counts PartCounts
	_, _ = fmt.Sscanf(stored, "%d/%d/%d", &counts.Total, &counts.Completed, &counts.Failed)
	return &counts
}

// Parts returns the ids of a fleet job's first failed parts, and then of those that
// are queued or running, 1,000 at most. An unknown id is ErrNotFound.
func (s *Store) Parts(ctx context.Context, id string) ([]string, error) {
	reply, err := s.conn.ReadJob(ctx, partsScript, id)
	return resp.Texts(resp.Item(reply, 1)), err
}
