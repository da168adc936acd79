package tasks

import (
	"context"
	"fmt"
)

var (
	addPartsScript = newScript("add_parts")
	tendScript     = newScript("tend_parts")
	partsScript    = newScript("parts")
)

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

// AddParts stores the metadata of more parts for a run, which has stored so many
// before. None is queued until the run completes with their number in Result.Parts.
// After an error that is ErrUnavailable, call it again.
func (s *Store) AddParts(ctx context.Context, token string, before int, parts []string) error {
	bytes := 0
	for _, part := range parts {
		bytes += len(part)
	}
	if err := s.checkRoom(ctx, bytes); err != nil {
		return err
	}
	_, err := s.run(ctx, addPartsScript, "token", token, "parts_before", before, "metadata", parts)
	return err
}

// Parts returns the ids of a fleet job's first failed parts, and then of those that
// are queued or running, 1,000 at most. An unknown id is ErrNotFound.
func (s *Store) Parts(ctx context.Context, id string) ([]string, error) {
	reply, err := s.runOnJob(ctx, s.run, partsScript, id)
	return texts(item(reply, 1)), err
}
