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

type runner func(ctx context.Context, script Script, args ...any) (any, error)

// RunOnJob runs a script whose first arguments are those of find().
func (c *Conn) RunOnJob(ctx context.Context, run runner, script Script, id string, args ...any) (any, error) {
	return c.OnJob(ctx, id, func() (any, error) {
		return run(ctx, script, append([]any{"id", layout.StoredID(id), "spelling", id}, args...)...)
	})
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
