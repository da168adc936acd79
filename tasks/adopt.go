package tasks

import (
	"context"
	"slices"
	"time"
)

var (
	findPlainScript = newScript("find_plain")
	adoptScript     = newScript("adopt")
	nameTypesScript = newScript("name_types")
)

// asynqDefaultQueue is where a task goes when its sender names no queue.
const asynqDefaultQueue = "default"

// NameTypesEvery is how often NameTypes must be called to stay in force.
const NameTypesEvery = time.Minute

// NameTypes declares that the worker settings name these job types. Plain Asynq
// tasks of such a type are moved to its queue when they were sent to "default",
// or to the queue's name in another letter case.
func (s *Store) NameTypes(ctx context.Context, jobTypes []string) error {
	var types []any
	for _, jobType := range jobTypes {
		if err := s.limits.CheckType(jobType); err != nil {
			return err
		}
		types = append(types, "queue", Queue(jobType), "type", jobType)
	}
	_, err := s.run(ctx, nameTypesScript, "lasts_ms", (5 * NameTypesEvery).Milliseconds(), "types", types)
	return err
}

// adoption counts what became of some plain tasks.
type adoption struct {
	inPlace int // adopted in the queue where they were
	moved   int // adopted into another queue
}

// adopt makes jobs of those described tasks that are meant for jobgate, and
// leaves the others untouched.
func (s *Store) adopt(ctx context.Context, plain any) (taken adoption, err error) {
	// Moving a task into the middle of a long queue takes up to a millisecond.
	const atOnce = 40
	for some := range slices.Chunk(list(plain), atOnce) {
		if err := s.adoptSome(ctx, some, &taken); err != nil {
			return taken, err
		}
	}
	return taken, nil
}

func (s *Store) adoptSome(ctx context.Context, plain []any, taken *adoption) error {
	var args []any
	var moves []bool
	for _, task := range plain {
		queue, id, jobType := textAt(task, 0), textAt(task, 1), textAt(task, 2)
		home := Queue(jobType)
		if queue != home && queue != asynqDefaultQueue && Queue(queue) != home {
			continue
		}
		var userToken *string
		if token, ok := item(task, 3).(string); ok {
			userToken = &token
		}
		args = append(args, "queue", queue, "id", id, "type", jobType, "home", home, "token_digest", optionalDigest(userToken))
		moves = append(moves, queue != home)
	}
	if len(args) == 0 {
		return nil
	}
	reply, err := s.run(ctx, adoptScript, "tasks", args)
	for i, moved := range moves {
		switch {
		case numberAt(reply, i) == 0:
		case moved:
			taken.moved++
		default:
			taken.inPlace++
		}
	}
	return err
}

// adoptQueue goes through a queue's unfinished tasks until it has adopted as
// many as expected. New tasks come first, since the rest were seen before.
func (s *Store) adoptQueue(ctx context.Context, queue string, expected int) error {
	for _, state := range []string{"pending", "scheduled", "retry", "active"} {
		for skip := 0; expected > 0; {
			stretch, err := s.run(ctx, findPlainScript, "queue", queue, "state", state, "skip", skip)
			if err != nil {
				return err
			}
			seen := int(numberAt(stretch, 0))
			if seen == 0 {
				break
			}
			taken, err := s.adopt(ctx, item(stretch, 1))
			if err != nil {
				return err
			}
			expected -= taken.inPlace + taken.moved
			skip += seen - taken.moved
		}
	}
	return nil
}
