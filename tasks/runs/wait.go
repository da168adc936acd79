package runs

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/internal/conn"
)

// Pace holds back a worker whose last claims, so many in a row, got no job. After
// QueueEmpty, call AwaitWork next; for any other reason, claim again.
func Pace(ctx context.Context, reason NoJobReason, emptyClaims int) {
	if reason != QueueEmpty {
		conn.Sleep(ctx, 10*time.Millisecond, emptyClaims, conn.PollEvery)
	} else if emptyClaims > 1 {
		// A new job wakes every idle worker, so those that lose stand back a little.
		conn.Sleep(ctx, time.Millisecond, emptyClaims-1, conn.ShortBackoff)
	}
}

// AwaitWork returns when a type's queue may have a job, or when ctx ends. It takes nothing.
func (s *Store) AwaitWork(ctx context.Context, jobType string) {
	pending := "asynq:{" + tasks.Queue(jobType) + "}:pending"
	// Moving a list's last item to where it is changes nothing, but blocks on an empty list.
	peek := func(ctx context.Context, client *redis.Client) error {
		return client.BLMove(ctx, pending, pending, "RIGHT", "RIGHT", conn.BlockFor).Err()
	}
	for timedOut := true; timedOut; {
		timedOut = s.conn.Waits.Await(ctx, pending, peek)
	}
}
