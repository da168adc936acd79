package tasks

import (
	"context"
	"time"
)

var (
	retentionTurnScript = newScript("retention_turn")
	expireScript        = newScript("expire")
)

// Expired selects the finished jobs that last changed before a time.
func Expired(before time.Time) Selection {
	return Selection{Statuses: []Status{Completed, Failed, Aborted}, To: before, changedBefore: before}
}

// Version identifies a job as it was when a snapshot was taken.
type Version struct {
	id             string
	added, changed int64
	bytes          int
}

// Version returns what RemoveUnchanged needs of a snapshot.
func (s *Snapshot) Version() Version {
	return Version{s.ID, s.AddedAt.UnixMicro(), s.UpdatedAt.UnixMilli(), s.Size()}
}

// RemoveUnchanged deletes those of the finished jobs that are still as they were.
func (s *Store) RemoveUnchanged(ctx context.Context, jobs []Version) (removed int, err error) {
	const mostJobs, mostBytes = 50, 1 << 20
	for len(jobs) > 0 {
		var args []any
		for count, bytes := 0, 0; len(jobs) > 0 && count < mostJobs && bytes < mostBytes; count, jobs = count+1, jobs[1:] {
			args, bytes = append(args, "id", jobs[0].id, "added_us", jobs[0].added, "updated_ms", jobs[0].changed), bytes+jobs[0].bytes
		}
		reply, err := s.run(ctx, expireScript, "versions", args)
		if removed += int(numberAt(reply, 0)); err != nil {
			return removed, err
		}
	}
	return removed, nil
}

// RetentionTurn takes or renews, under a token, the turn at removing old jobs, or
// ends it if it lasts for 0. It returns the store's time, or the zero time if the
// turn is another's. Turns only spare double work: nothing is lost without them.
func (s *Store) RetentionTurn(ctx context.Context, token string, lasts time.Duration) (now time.Time, err error) {
	reply, err := s.run(ctx, retentionTurnScript, "holder", token, "lease_ms", lasts.Milliseconds())
	return instant(numberAt(reply, 0)), err
}
