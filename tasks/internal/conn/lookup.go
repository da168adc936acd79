package conn

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jobgate/jobgate/tasks/internal/layout"
	"github.com/jobgate/jobgate/tasks/internal/resp"
)

// Spellings returns the two arguments of find() for each id.
func Spellings(ids []string) []any {
	args := make([]any, 0, 4*len(ids))
	for _, id := range ids {
		args = append(args, "id", layout.StoredID(id), "spelling", id)
	}
	return args
}

// ReadJob runs a script whose first arguments are those of find().
func (c *Conn) ReadJob(ctx context.Context, script Script, id string, args ...any) (any, error) {
	args = append([]any{"id", layout.StoredID(id), "spelling", id}, args...)
	return c.OnJob(ctx, id, func() (any, error) { return c.Run(ctx, script, args...) })
}

// ChangeJob runs a script whose first arguments are those of once() and find_in().
func (c *Conn) ChangeJob(ctx context.Context, script Script, id string, args ...any) (any, error) {
	args = append([]any{"id", layout.StoredID(id), "spelling", id, "statuses", Guard(ctx)}, args...)
	return c.OnJob(ctx, id, func() (any, error) { return c.RunOnce(ctx, script, args...) })
}

type guardKey struct{}

// WithGuard makes ChangeJob find only some jobs: those with a StatusList, or in a "state/queue".
func WithGuard(ctx context.Context, guard string) context.Context {
	return context.WithValue(ctx, guardKey{}, guard)
}

// Guard is empty if a change may apply to any job.
func Guard(ctx context.Context) string {
	guard, _ := ctx.Value(guardKey{}).(string)
	return guard
}

// OnJob makes a call that looks for a job. If the id is that of a plain Asynq task,
// it adopts the task and calls again.
func (c *Conn) OnJob(ctx context.Context, id string, call func() (any, error)) (any, error) {
	// A search for an id that long would build it into a key for every queue.
	const longestID = 4 << 10
	if len(id) > longestID {
		return nil, fmt.Errorf("%w: %s is longer than an id can be, %d bytes", ErrNotFound, Excerpt(id), longestID)
	}
	for {
		reply, err := call()
		if err != nil || resp.Text(reply, 0) != "missing" {
			return reply, err
		}
		taken, err := c.Adopt(ctx, resp.Item(reply, 1))
		if err != nil {
			return nil, err
		}
		if taken.inPlace+taken.moved > 0 {
			continue
		}
		if len(resp.List(resp.Item(reply, 1))) > 0 {
			return nil, fmt.Errorf("%w: %s (%w)", ErrNotFound, Excerpt(id), ErrForeign)
		}
		return nil, fmt.Errorf("%w: %s", ErrNotFound, Excerpt(id))
	}
}

// StatusList encodes some of all statuses for a script. None stands for all.
func StatusList[S ~string](wanted, all []S) (string, error) {
	if len(wanted) == 0 {
		wanted = all
	}
	var names strings.Builder
	for _, status := range wanted {
		if !slices.Contains(all, status) {
			return "", fmt.Errorf("%w: status %s is none of %v", ErrInvalid, Excerpt(string(status)), all)
		}
		names.WriteString(string(status) + ",")
	}
	return names.String(), nil
}
