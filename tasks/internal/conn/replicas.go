package conn

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// replicaTimeout is well below the client's read timeout and a worker's timeout for a call.
	replicaTimeout = 2 * time.Second
	// Nobody listens on markChannel; see confirm.
	markChannel = "jobgate:marks"
)

// replicas holds back the answer to a change until enough replicas have it.
//
// A change that they fail to confirm stays on the primary. So once they are behind,
// further changes are refused unsent: callers who try again would otherwise pile up
// jobs, and use up the attempts of jobs that never ran.
type replicas struct {
	need    int
	timeout time.Duration

	mu     sync.Mutex
	behind error // why the last confirmation failed
	// unconfirmed holds the tokens of unconfirmed claims, which keep their jobs by coming again.
	unconfirmed map[any]bool
}

// runConfirmed runs a script that makes a change.
func (c *Conn) runConfirmed(ctx context.Context, script Script, send *redis.Script, args []any) (any, error) {
	if c.replicas.lag() != nil {
		if script.name == "finish" || script.name == "claim" && c.replicas.isUnconfirmed(args[0]) {
			if err := send.Run(ctx, c.Redis, nil, args...).Err(); err != nil {
				return nil, err
			}
		}
		c.Waits.Await(ctx, markChannel, func(ctx context.Context, client *redis.Client) error {
			return c.replicas.confirm(ctx, client.Pipeline())
		})
		if err := c.replicas.lag(); err != nil {
			return nil, err
		}
	}
	reply, err := c.sendConfirmed(ctx, send.EvalSha, args)
	if redis.HasErrorPrefix(err, "NOSCRIPT") {
		reply, err = c.sendConfirmed(ctx, send.Eval, args)
	}
	if err != nil && script.name == "claim" {
		c.replicas.markUnconfirmed(args[0])
	}
	return reply, err
}

type evaluator func(context.Context, redis.Scripter, []string, ...any) *redis.Cmd

func (c *Conn) sendConfirmed(ctx context.Context, evaluate evaluator, args []any) (any, error) {
	pipeline := c.Redis.Pipeline()
	result := evaluate(ctx, pipeline, nil, args...)
	unconfirmed := c.replicas.confirm(ctx, pipeline)
	if result.Err() != nil {
		return nil, result.Err()
	} else if unconfirmed != nil {
		return nil, unconfirmed
	}
	return result.Val(), nil
}

// confirm sends a pipeline, which keeps to one connection, and waits for the replicas.
func (r *replicas) confirm(ctx context.Context, pipeline redis.Pipeliner) error {
	// WAIT covers only what its own connection has sent to the replicas. A script that
	// comes again on a new one and repeats its stored reply has sent nothing, but a message has.
	mark := pipeline.Publish(ctx, markChannel, "")
	wait := pipeline.Do(ctx, "WAIT", r.need, r.timeout.Milliseconds())
	_, _ = pipeline.Exec(ctx) // each command has its own error
	if mark.Err() != nil {
		return mark.Err()
	}
	have, err := wait.Int()
	if redis.IsPermissionError(err) {
		return err
	} else if err != nil {
		// A primary that has just been demoted refuses WAIT with a plain ERR.
		return Unavailable(err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if have >= r.need {
		r.behind, r.unconfirmed = nil, nil
	} else {
		r.behind = fmt.Errorf("%d of %d replicas confirmed a write within %s (redis.replicas)", have, r.need, r.timeout.Round(time.Millisecond))
	}
	return r.behind
}

func (r *replicas) lag() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.behind
}

func (r *replicas) markUnconfirmed(token any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.behind == nil {
		return
	}
	if r.unconfirmed == nil {
		r.unconfirmed = map[any]bool{}
	}
	r.unconfirmed[token] = true
}

func (r *replicas) isUnconfirmed(token any) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.unconfirmed[token]
}
