package workers

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/internal/conn"
	"github.com/jobgate/jobgate/tasks/internal/resp"
)

var placeScript = conn.NewScript(scripts, "place", conn.Transient)

// Waiting says why a job has not started.
type Waiting struct {
	// Reason is one of the Wait constants, or the Hold of the workers for its type.
	Reason  string `json:"reason"`
	Message string `json:"message"`
	// Label and Tone are those of the Hold's State, if the reason is one.
	Label string `json:"label,omitempty"`
	Tone  string `json:"tone,omitempty"`
	// Place is the job's place in its queue, from 1. It is zero while the job is delayed.
	Place int `json:"place,omitempty"`
	// Until is when a delayed job joins its queue.
	Until time.Time `json:"until,omitzero"`
}

// The reasons for waiting that are not a worker's Hold.
const (
	WaitDelayed     = "delayed"
	WaitBackingOff  = "backing_off"
	WaitGrouped     = "grouped"
	WaitEarlierRun  = "earlier_run"
	WaitQueuePaused = "queue_paused"
	WaitNoWorker    = "no_worker"
	WaitInLine      = "in_line"
)

// WhyWaiting says what each job waits for, given the fleet as it stands. The entry
// of a job that is not New, or is unknown, is nil.
func (s *Store) WhyWaiting(ctx context.Context, fleet Fleet, ids ...string) (reasons []*Waiting, err error) {
	// Finding a place deep in a long queue takes up to a millisecond.
	const atOnce = 40
	for some := range slices.Chunk(ids, atOnce) {
		reply, err := s.conn.Run(ctx, placeScript, "jobs", conn.Spellings(some))
		if err != nil {
			return nil, err
		}
		for _, place := range resp.List(reply) {
			reasons = append(reasons, fleet.explain(place))
		}
	}
	return reasons, nil
}

// explain words one of place.lua's answers.
func (f Fleet) explain(reply any) *Waiting {
	state, queue, paused, place := resp.Text(reply, 0), resp.Text(reply, 1), resp.Int(reply, 2) == 1, resp.Int(reply, 3)
	due := resp.Time(place)
	switch state {
	case "":
		return nil
	case "scheduled":
		return &Waiting{Reason: WaitDelayed, Until: due, Message: "Delayed until " + due.Format(time.RFC3339) + "."}
	case "retry":
		return &Waiting{Reason: WaitBackingOff, Until: due, Message: "Backing off after a failure, until " + due.Format(time.RFC3339) + "."}
	case "aggregating":
		return &Waiting{Reason: WaitGrouped, Message: "In an Asynq group, which only a stock Asynq Server aggregates."}
	case "active":
		return &Waiting{Reason: WaitEarlierRun, Message: "It was reset, and its earlier run has not ended yet."}
	}
	waiting := Waiting{Reason: WaitQueuePaused, Message: "Its queue is paused."}
	if !paused {
		waiting = f.obstacle(queue)
	}
	waiting.Place, waiting.Message = int(place), strings.TrimSpace(fmt.Sprintf("%s Place %d in the queue.", waiting.Message, place))
	return &waiting
}

// obstacle describes the worker that is closest to taking a job from a queue.
func (f Fleet) obstacle(queue string) Waiting {
	var best *State
	for _, w := range f.Workers {
		for _, t := range w.Types {
			if tasks.Queue(t.Name) != queue || w.Stopping {
				continue
			}
			if state := w.TypeState(t); best == nil || state.Rank < best.Rank {
				best = &state
			}
		}
	}
	switch {
	case best == nil:
		return Waiting{Reason: WaitNoWorker, Message: "No live worker serves its type." + f.suggestType(queue)}
	case best.Name == ready.Name:
		return Waiting{Reason: WaitInLine}
	}
	return Waiting{Reason: best.Name, Message: best.Message, Label: best.Label, Tone: best.Tone}
}

func (f Fleet) suggestType(queue string) string {
	nearest, least := "", 0
	for _, w := range f.Workers {
		for _, t := range w.Types {
			distance := levenshtein.ComputeDistance(tasks.Queue(t.Name), queue)
			if tasks.Queue(t.Name) != tasks.UntypedQueue && distance > 0 && (nearest == "" || distance < least) {
				nearest, least = t.Name, distance
			}
		}
	}
	if nearest == "" || queue == tasks.UntypedQueue {
		return ""
	}
	return fmt.Sprintf(" The nearest type that has one is %q.", nearest)
}
