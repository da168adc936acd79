package tasks

import (
	"context"
	"fmt"

	"github.com/jobgate/jobgate/tasks/internal/conn"
	"github.com/jobgate/jobgate/tasks/internal/resp"
)

var partsScript = conn.NewScript(scripts, "parts", conn.Transient)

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
