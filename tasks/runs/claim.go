// Package runs is a worker's side of a job. A claim starts a run under a token, renewals
// keep its lease and store its progress, and a finish stores its result.
package runs

import (
	"context"
	"crypto/rand"
	"embed"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/internal/conn"
	"github.com/jobgate/jobgate/tasks/internal/layout"
	"github.com/jobgate/jobgate/tasks/internal/resp"
)

//go:embed *.lua
var scripts embed.FS

// Store starts, renews and ends runs.
type Store struct {
	conn   *conn.Conn
	limits tasks.Limits
}

// Of returns this package's view of a store. It costs nothing, and needs no closing.
func Of(store *tasks.Store) *Store { return &Store{store.Conn(), store.Limits()} }

var claimScript = conn.NewScript(scripts, "claim", conn.Durable)

// Claim is a worker's request for a job.
type Claim struct {
	// Token comes from NewRunToken. After an error, send the same claim again:
	// if the first one took a job, the second returns that job.
	Token  string
	Type   string
	Worker string
	// Lease is how long the run may go without a Renew before its worker counts as lost.
	Lease time.Duration
	// MaxAttempts is the most runs of a job that does not succeed.
	MaxAttempts int
	// Queried leaves the job in that status until the first Renew.
	Queried bool
	Slots   SlotLimits
}

// SlotLimits limit the runs in progress over all daemons. Zero means no bound.
type SlotLimits struct {
	Fleet   int // of this type, anywhere
	Type    int // of this type, on this machine
	Machine int // of any type, on this machine

	// Cores is how many of MachineCores a job takes, or Alone. Such jobs start in
	// the order of their age, whatever their types.
	Cores, MachineCores int
}

// Alone is the cores of a job that keeps every other job off its machine.
const Alone = 1_000_000

// Run is a job in the hands of a worker.
type Run struct {
	Token string
	Job   tasks.Job
	// Timeout is what a plain Asynq task's own timeout and deadline allow. Zero means no bound.
	Timeout time.Duration
	// Waited is how long the job had been ready to run.
	Waited time.Duration
	// WasLast says that no job waited behind this one, so call AwaitWork before the next
	// claim. It is false when a claim is repeated.
	WasLast bool
}

// NoJobReason says why a claim got no job.
type NoJobReason string

// The reasons.
const (
	QueueEmpty  NoJobReason = "empty"
	QueuePaused NoJobReason = "paused"
	FleetFull   NoJobReason = "fleet full"
	TypeFull    NoJobReason = "type full"
	MachineFull NoJobReason = "machine full"
	// CoresFull also means that the cores are kept for a job that goes first.
	CoresFull NoJobReason = "cores full"
	// StoreFull means that the store has too little memory left for the output of more runs.
	StoreFull NoJobReason = "store full"
	// TokenSpent means that a token of a series can start no run. Finish it, and go on to the next.
	TokenSpent NoJobReason = "token spent"
	// OnlyForeign means that the queue holds tasks, all of other types.
	OnlyForeign NoJobReason = "only foreign tasks"
)

// NewRunToken returns a token for one claim and the run that it starts.
func NewRunToken() string { return rand.Text() }

// TokenSeries makes run tokens for one claim after another. Each starts one run at
// most, so a claim that was held up on its way cannot take a job that nobody will run.
type TokenSeries struct {
	name   string
	number int64
}

// Next returns a token. Do not claim with the earlier ones again.
func (s *TokenSeries) Next() string {
	if s.number++; s.number == 1 {
		s.name = rand.Text()
	}
	return fmt.Sprintf("%s~%d", s.name, s.number)
}

// Claim takes the oldest waiting job of a type, and charges it an attempt. When
// there is no job to give, it says why.
func (s *Store) Claim(ctx context.Context, c Claim) (*Run, NoJobReason, error) {
	isFull, err := s.conn.IsTooFullToRun(ctx)
	if err != nil {
		return nil, "", err
	}
	for foreign := 0; ; {
		reply, err := s.conn.Run(ctx, claimScript, "request", c.arguments(foreign, isFull))
		if err != nil {
			return nil, "", err
		}
		switch verdict := resp.Text(reply, 0); {
		case verdict == "ok":
			run, err := s.startRun(ctx, c.Token, reply)
			if run != nil || err != nil {
				return run, "", err
			}
		case verdict == "token in use":
			return nil, "", fmt.Errorf("%w: another machine or job type is using the token %s", tasks.ErrInvalid, conn.Excerpt(c.Token))
		case verdict == "plain":
			passed, err := s.adoptOldest(ctx, resp.Item(reply, 1))
			if err != nil {
				return nil, "", err
			}
			foreign += passed
		case NoJobReason(verdict) == QueueEmpty && foreign > 0:
			return nil, OnlyForeign, nil
		case verdict != "again":
			return nil, NoJobReason(verdict), nil
		}
	}
}

// arguments are as claim() in the scripts reads them.
func (c Claim) arguments(foreign int, isStoreFull bool) []any {
	status := tasks.Started
	if c.Queried {
		status = tasks.Queried
	}
	return []any{
		"token", c.Token, "queue", tasks.Queue(c.Type), "worker", c.Worker, "machine", layout.Digest(c.Worker),
		"lease_ms", c.Lease.Milliseconds(), "max_attempts", max(c.MaxAttempts, 1), "status", string(status), "foreign", foreign,
		"most_in_fleet", c.Slots.Fleet, "most_of_type", c.Slots.Type, "most_on_machine", c.Slots.Machine,
		"cores", min(max(c.Slots.Cores, 0), Alone), "machine_cores", c.Slots.MachineCores, "store_full", isStoreFull,
	}
}

// adoptOldest adopts the plain tasks that find_plain saw next in line, and returns how many
// tasks of other types a claim must pass over.
func (s *Store) adoptOldest(ctx context.Context, page any) (foreign int, err error) {
	seen, plain := int(resp.Int(page, 0)), resp.Item(page, 1)
	taken, err := s.conn.Adopt(ctx, plain)
	switch {
	case err != nil || taken != conn.Adoption{} || len(resp.List(plain)) == 0:
		return 0, err
	case len(resp.List(plain)) == seen:
		return seen, nil
	default:
		// Jobs stand among the foreign tasks, so go one step at a time.
		return 1, nil
	}
}

// startRun returns no run for a task whose deadline has passed, and fails it.
func (s *Store) startRun(ctx context.Context, token string, reply any) (*Run, error) {
	var job tasks.Job
	task := job.Decode(layout.RecordFields(resp.Item(reply, 1)))
	run := &Run{
		Token: token, Job: job, Timeout: max(task.Timeout, 0),
		Waited: time.Duration(resp.ParseInt(resp.Text(reply, 3))) * time.Microsecond, WasLast: resp.Int(reply, 4) == 1,
	}
	if task.Deadline.IsZero() {
		return run, nil
	}
	left := task.Deadline.Sub(resp.Time(resp.Int(reply, 2)))
	if left <= 0 {
		_, err := s.Finish(ctx, token, job.ID, Result{
			Outcome: tasks.RunFailed, ErrorID: tasks.FailureTimeout, NoRetry: true,
			Error: fmt.Sprintf("The task's deadline, %s, has passed.", task.Deadline.Format(time.RFC3339)),
		})
		return nil, err
	}
	if run.Timeout == 0 || left < run.Timeout {
		run.Timeout = left
	}
	return run, nil
}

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
