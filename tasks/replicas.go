package tasks

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// replicaPatience is well below the client's read timeout and a worker's patience with a call.
	replicaPatience = 2 * time.Second
	// Nobody listens on markChannel; see confirm.
	markChannel = "jobgate:marks"
)

// replicas holds back the answer to a change until enough replicas have it.
//
// A change that they fail to confirm stays on the primary. So once they are behind,
// further changes are refused unsent: callers who try again would otherwise pile up
// jobs, and use up the attempts of jobs that never ran.
type replicas struct {
	need     int
	patience time.Duration

	mu     sync.Mutex
	behind error // why the last confirmation failed
	// doubtful holds the tokens of unconfirmed claims, which keep their jobs by coming again.
	doubtful map[any]bool
}

// runConfirmed runs a script that makes a change.
func (s *Store) runConfirmed(ctx context.Context, lua script, send *redis.Script, args []any) (any, error) {
	if s.replicas.lag() != nil {
		if lua.name == "finish" || lua.name == "claim" && s.replicas.doubts(args[0]) {
			if err := send.Run(ctx, s.redis, nil, args...).Err(); err != nil {
				return nil, err
			}
		}
		s.waits.await(ctx, markChannel, func(ctx context.Context, client *redis.Client) error {
			return s.replicas.confirm(ctx, client.Pipeline())
		})
		if err := s.replicas.lag(); err != nil {
			return nil, err
		}
	}
	reply, err := s.sendConfirmed(ctx, send.EvalSha, args)
	if redis.HasErrorPrefix(err, "NOSCRIPT") {
		reply, err = s.sendConfirmed(ctx, send.Eval, args)
	}
	if err != nil && lua.name == "claim" {
		s.replicas.doubt(args[0])
	}
	return reply, err
}

type evaluator func(context.Context, redis.Scripter, []string, ...any) *redis.Cmd

func (s *Store) sendConfirmed(ctx context.Context, evaluate evaluator, args []any) (any, error) {
	pipeline := s.redis.Pipeline()
	result := evaluate(ctx, pipeline, nil, args...)
	unconfirmed := s.replicas.confirm(ctx, pipeline)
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
	// comes again on a new one and repeats its receipt has sent nothing, but a message has.
	mark := pipeline.Publish(ctx, markChannel, "")
	wait := pipeline.Do(ctx, "WAIT", r.need, r.patience.Milliseconds())
	_, _ = pipeline.Exec(ctx) // each command has its own error
	if mark.Err() != nil {
		return mark.Err()
	}
	have, err := wait.Int()
	if redis.IsPermissionError(err) {
		return err
	} else if err != nil {
		// A primary that has just been demoted refuses WAIT with a plain ERR.
		return unavailable(err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if have >= r.need {
		r.behind, r.doubtful = nil, nil
	} else {
		r.behind = fmt.Errorf("%d of %d replicas confirmed a write within %s (redis.replicas)", have, r.need, r.patience.Round(time.Millisecond))
	}
	return r.behind
}

func (r *replicas) lag() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.behind
}

func (r *replicas) doubt(token any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.behind == nil {
		return
	}
	if r.doubtful == nil {
		r.doubtful = map[any]bool{}
	}
	r.doubtful[token] = true
}

func (r *replicas) doubts(token any) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.doubtful[token]
}
