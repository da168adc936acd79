package tasks

import (
	"context"
	"fmt"
)

var (
	getScript        = newScript("get")
	clientJobsScript = newScript("client_jobs")
)

// Get returns a job, or ErrNotFound.
func (s *Store) Get(ctx context.Context, id string) (*Job, error) {
	reply, err := s.onJob(ctx, id, func() (any, error) { return s.gets.call(ctx, id) })
	if err != nil {
		return nil, err
	}
	return &decodeRecord(reply).Job, nil
}

// getJobs returns get.lua's replies for the first of the ids. A preview of 0 means all the metadata.
func (s *Store) getJobs(ctx context.Context, preview int, ids []string) ([]any, error) {
	replies, err := s.run(ctx, getScript, "preview", preview, "jobs", spellings(ids))
	return list(replies), err
}

// spellings returns the two arguments of find() for each id.
func spellings(ids []string) []any {
	args := make([]any, 0, 4*len(ids))
	for _, id := range ids {
		args = append(args, "id", StoredID(id), "spelling", id)
	}
	return args
}

// ClientJobs returns the ids of a user token's jobs, oldest first.
func (s *Store) ClientJobs(ctx context.Context, userToken string) ([]string, error) {
	ids := []string{}
	for token, cursor := digest(userToken), "-inf"; cursor != ""; {
		reply, err := s.run(ctx, clientJobsScript, "token_digest", token, "cursor", cursor)
		if err != nil {
			return nil, err
		}
		cursor, ids = textAt(reply, 0), append(ids, texts(item(reply, 1))...)
	}
	return ids, nil
}

type runner func(ctx context.Context, lua script, args ...any) (any, error)

// runOnJob runs a script whose first arguments are those of find().
func (s *Store) runOnJob(ctx context.Context, run runner, lua script, id string, args ...any) (any, error) {
	return s.onJob(ctx, id, func() (any, error) {
		return run(ctx, lua, append([]any{"id", StoredID(id), "spelling", id}, args...)...)
	})
}

// onJob makes a call that looks for a job. If the id is that of a plain Asynq task,
// it adopts the task and calls again.
func (s *Store) onJob(ctx context.Context, id string, call func() (any, error)) (any, error) {
	// A search for an id that long would build it into a key for every queue.
	const longestID = 4 << 10
	if len(id) > longestID {
		return nil, fmt.Errorf("%w: %s is longer than an id can be, %d bytes", ErrNotFound, excerpt(id), longestID)
	}
	for {
		reply, err := call()
		if err != nil || textAt(reply, 0) != "missing" {
			return reply, err
		}
		taken, err := s.adopt(ctx, item(reply, 1))
		if err != nil {
			return nil, err
		}
		if taken.inPlace+taken.moved > 0 {
			continue
		}
		if len(list(item(reply, 1))) > 0 {
			return nil, fmt.Errorf("%w: %s (%w)", ErrNotFound, excerpt(id), ErrForeign)
		}
		return nil, fmt.Errorf("%w: %s", ErrNotFound, excerpt(id))
	}
}
