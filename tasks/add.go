package tasks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/google/uuid"

	"github.com/jobgate/jobgate/tasks/internal/conn"
	"github.com/jobgate/jobgate/tasks/internal/layout"
	"github.com/jobgate/jobgate/tasks/internal/resp"
)

var addScript = conn.NewScript(scripts, "add", conn.NewWork)

// NewJob describes a job to add.
type NewJob struct {
	// ID is a GUID in any .NET spelling. If it is empty, the store makes one.
	ID string `json:"id"`
	// Type chooses the queue and the handler. Nil or empty makes an untyped job.
	Type *string `json:"type"`
	// UserToken groups jobs for ClientJobs. The empty string is a token; nil is none.
	UserToken *string `json:"user_token"`
	// Metadata is what the job's program reads on stdin.
	Metadata *string `json:"metadata"`
}

// Add stores jobs, all or none, and returns their ids in order.
func (s *Store) Add(ctx context.Context, jobs ...NewJob) ([]string, error) {
	ids, err := s.limits.CheckJobs(jobs...)
	if err != nil || len(jobs) == 0 {
		return ids, err
	}
	refusal, err := s.adds.Call(ctx, newBatch(ids, jobs))
	if err = cmp.Or(err, refusal); err != nil {
		return nil, err
	}
	return ids, nil
}

// batch is one call of Add, as add.lua takes it.
type batch struct {
	groups []any
	jobs   int
	bytes  int
}

// size is about what the batch will take in the store, but for the overhead of one job.
func (b batch) size() int { return b.bytes + conn.JobOverhead*(b.jobs-1) }

// group is what neighbouring jobs of a batch share.
type group struct {
	jobType, userToken, flags string
	hasToken                  bool
}

func (j NewJob) group() group {
	return group{resp.OrEmpty(j.Type), resp.OrEmpty(j.UserToken), j.flags(), j.UserToken != nil}
}

func newBatch(ids []string, jobs []NewJob) batch {
	b := batch{jobs: len(jobs)}
	for first, end := 0, 0; first < len(jobs); first = end {
		like := jobs[first].group()
		for end = first + 1; end < len(jobs) && jobs[end].group() == like; {
			end++
		}
		queue := Queue(like.jobType)
		alike := make([]any, 0, 4*(end-first))
		for i := first; i < end; i++ {
			message := layout.Message{Type: like.jobType, Payload: resp.OrEmpty(jobs[i].Metadata), UserToken: jobs[i].UserToken}.Encode(ids[i], queue)
			alike, b.bytes = append(alike, "id", ids[i], "msg", []byte(message)), b.bytes+len(message)
		}
		b.groups = append(b.groups, "ends_batch", end == len(jobs),
			"kind", like.flags+"/"+layout.OptionalDigest(jobs[first].UserToken)+"/"+queue+"/"+like.jobType, "jobs", alike)
	}
	return b
}

// addBatches stores as many batches as make a short script, and returns the refusal of each.
func (s *Store) addBatches(ctx context.Context, batches []batch) (refusals []error, err error) {
	// A large batch is first and alone in its script.
	done, err := s.conn.Headroom.QueueIfLarge(ctx, batches[0].size())
	if err != nil {
		return nil, err
	}
	defer done()
	groups, sent, jobs, bytes := make([]any, 0, 6*len(batches)), make([]int, 0, len(batches)), 0, 0
	refusals = make([]error, 0, len(batches))
	for i, b := range batches {
		if bytes += b.size(); bytes > conn.MostCombinedBytes && len(refusals) > 0 {
			break
		}
		// Here, and not in Add, so that callers who are waiting are not all promised the same memory.
		refusal := s.conn.CheckHeadroom(ctx, b.size())
		if refusal != nil && !errors.Is(refusal, ErrFull) {
			return nil, refusal
		}
		if refusals = append(refusals, refusal); refusal == nil {
			groups, sent, jobs = append(groups, b.groups...), append(sent, i), jobs+b.jobs
		}
	}
	if len(sent) == 0 {
		return refusals, nil
	}
	reply, err := s.conn.RunOnce(ctx, addScript, "max_types", s.limits.Types, "job_count", jobs, "groups", groups)
	for line := range strings.Lines(resp.Text(reply, 1)) {
		fields := strings.SplitN(strings.TrimSpace(line), " ", 3)
		refusals[sent[resp.ParseInt(fields[0])]] = conn.Refusal(fields[2], fields[1], s.limits.Types)
	}
	return refusals, err
}

func (j NewJob) check(limits Limits) (id string, err error) {
	if err := limits.CheckType(resp.OrEmpty(j.Type)); err != nil {
		return "", err
	}
	if err := limits.CheckMetadata(resp.OrEmpty(j.Metadata)); err != nil {
		return "", err
	}
	if err := limits.CheckUserToken(resp.OrEmpty(j.UserToken)); err != nil {
		return "", err
	}
	if j.ID == "" {
		return uuid.NewString(), nil
	}
	id, ok := layout.CanonicalGUID(j.ID)
	if !ok {
		return "", fmt.Errorf("%w: %s", ErrBadID, conn.Excerpt(j.ID))
	}
	return id, nil
}

// flags are as add.lua describes them.
func (j NewJob) flags() string {
	flags := ""
	if j.ID != "" {
		flags += "c"
	}
	if j.Type == nil {
		flags += "t"
	}
	if j.Metadata == nil {
		flags += "m"
	}
	return flags
}

// CheckJobs refuses what Add would without asking the store, and returns ids for the jobs.
func (l Limits) CheckJobs(jobs ...NewJob) ([]string, error) {
	if len(jobs) > l.Batch {
		return nil, conn.OverLimit("jobs in a batch", l.Batch, "limits.batch")
	}
	ids := make([]string, len(jobs))
	chosen := map[string]bool{}
	for i, job := range jobs {
		id, err := job.check(l)
		if err == nil && chosen[id] {
			err = fmt.Errorf("%w: %s appears twice in the batch", ErrDuplicateID, id)
		}
		if err != nil && len(jobs) > 1 {
			err = fmt.Errorf("job %d of %d: %w", i+1, len(jobs), err)
		}
		if err != nil {
			return nil, err
		}
		if job.ID != "" {
			chosen[id] = true
		}
		ids[i] = id
	}
	return ids, nil
}
