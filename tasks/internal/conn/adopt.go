package conn

import (
	"context"
	"slices"

	"github.com/jobgate/jobgate/tasks/internal/layout"
	"github.com/jobgate/jobgate/tasks/internal/resp"
)

var (
	findPlainScript = NewScript(scripts, "find_plain", Transient)
	adoptScript     = NewScript(scripts, "adopt", Transient)
)

// asynqDefaultQueue is where a task goes when its sender names no queue.
const asynqDefaultQueue = "default"

// GetsMisplacedTasks reports whether tasks are adopted out of a queue that is no job type's.
// Any other such queue is another program's, or that of a type that nobody serves yet.
func GetsMisplacedTasks(queue string) bool {
	return queue == asynqDefaultQueue || layout.Queue(queue) != queue
}

// Adoption counts what became of some plain tasks.
type Adoption struct {
	inPlace int // adopted in the queue where they were
	moved   int // adopted into another queue
}

// Adopt makes jobs of those described tasks that are meant for jobgate, and
// leaves the others untouched.
func (c *Conn) Adopt(ctx context.Context, plain any) (taken Adoption, err error) {
	// Moving a task into the middle of a long queue takes up to a millisecond.
	const atOnce = 40
	for some := range slices.Chunk(resp.List(plain), atOnce) {
		if err := c.adoptSome(ctx, some, &taken); err != nil {
			return taken, err
		}
	}
	return taken, nil
}

func (c *Conn) adoptSome(ctx context.Context, plain []any, taken *Adoption) error {
	var args []any
	var moves []bool
	for _, task := range plain {
		queue, id, jobType := resp.Text(task, 0), resp.Text(task, 1), resp.Text(task, 2)
		home := layout.Queue(jobType)
		if queue != home && queue != asynqDefaultQueue && layout.Queue(queue) != home {
			continue
		}
		var userToken *string
		if token, ok := resp.Item(task, 3).(string); ok {
			userToken = &token
		}
		args = append(args, "queue", queue, "id", id, "type", jobType, "home", home, "token_digest", layout.OptionalDigest(userToken))
		moves = append(moves, queue != home)
	}
	if len(args) == 0 {
		return nil
	}
	reply, err := c.Run(ctx, adoptScript, "tasks", args)
	for i, moved := range moves {
		switch {
		case resp.Int(reply, i) == 0:
		case moved:
			taken.moved++
		default:
			taken.inPlace++
		}
	}
	return err
}

// AdoptQueue goes through a queue's unfinished tasks until it has adopted as
// many as expected. New tasks come first, since the rest were seen before.
func (c *Conn) AdoptQueue(ctx context.Context, queue string, expected int) error {
	for _, state := range []string{"pending", "scheduled", "retry", "active"} {
		for skip := 0; expected > 0; {
			page, err := c.Run(ctx, findPlainScript, "queue", queue, "state", state, "skip", skip)
			if err != nil {
				return err
			}
			seen := int(resp.Int(page, 0))
			if seen == 0 {
				break
			}
			taken, err := c.Adopt(ctx, resp.Item(page, 1))
			if err != nil {
				return err
			}
			expected -= taken.inPlace + taken.moved
			skip += seen - taken.moved
		}
	}
	return nil
}
