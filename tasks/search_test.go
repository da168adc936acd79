package tasks_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hibiken/asynq"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/admin"
	"github.com/jobgate/jobgate/tasks/runs"
)

func (f *fixture) searchAll(filter tasks.Filter, size int) (ids []string) {
	for cursor := ""; ; {
		page, err := f.store.Search(f.ctx, filter, cursor, size)
		f.NoError(err)
		for _, job := range page.Jobs {
			ids = append(ids, job.ID)
		}
		if cursor = page.Next; cursor == "" {
			return ids
		}
	}
}

func matches(filter tasks.Filter, job *tasks.Job) bool {
	same := func(wanted, has *string) bool {
		return wanted == nil || has != nil && tasks.Fold(*wanted) == tasks.Fold(*has)
	}
	return same(filter.Type, job.Type) && same(filter.UserToken, job.UserToken) && same(filter.Worker, job.Worker) &&
		(filter.Statuses == nil || slices.Contains(filter.Statuses, job.Status)) &&
		!job.AddedAt.Before(filter.From) && (filter.To.IsZero() || job.AddedAt.Before(filter.To))
}

type dice struct{ *rand.Rand }

func (d dice) pick(names ...string) *string { return &names[d.IntN(len(names))] }

// addVariety returns jobs of several types, tokens, workers and statuses, newest first.
func (f *fixture) addVariety(random dice) (jobs []*tasks.Job) {
	var ids []string
	for range 120 {
		jobType := random.pick("A", "B", "C", "")
		ids = append(ids, f.addJob(tasks.NewJob{Type: jobType, UserToken: random.pick("x", "y", "")}))
		if step := random.IntN(5); step < 3 {
			claim := claimOf(*jobType)
			claim.Worker = *random.pick("W1", "W2")
			if run := f.take(claim); step < 2 {
				f.finish(run, []runs.Result{completed, failedNow}[step])
			}
		}
	}
	for _, id := range slices.Backward(ids) {
		jobs = append(jobs, f.get(id))
	}
	return jobs
}

func TestSearchAgreesWithAScan(t *testing.T) {
	conform(t, func(f *fixture) {
		random := dice{rand.New(rand.NewPCG(1, 2))}
		newestFirst := f.addVariety(random)
		for round := range 32 {
			var filter tasks.Filter
			for bit, set := range []func(){
				func() { filter.Type = random.pick("a", "b", "") },
				func() { filter.UserToken = random.pick("X", "") },
				func() { filter.Worker = random.pick("w1", "w2") },
				func() { filter.Statuses = []tasks.Status{tasks.Completed, tasks.Statuses[random.IntN(6)]} },
				func() { filter.From, filter.To = newestFirst[100].AddedAt, newestFirst[20].AddedAt },
			} {
				if round>>bit&1 == 1 {
					set()
				}
			}
			var want []string
			for _, job := range newestFirst {
				if matches(filter, job) {
					want = append(want, job.ID)
				}
			}
			f.Equal(want, f.searchAll(filter, 3+random.IntN(30)), "round %d", round)
		}
	})
}

func TestPagesLoseNoJobsAddedInOneMicrosecond(t *testing.T) {
	conform(t, func(f *fixture) {
		var ids []string
		for range 7 {
			id := f.enqueue("Ocr", asynq.Queue("ocr"))
			f.NoError(f.store.Redis().HSet(f.ctx, "asynq:{ocr}:t:"+id, "pending_since", "1800000000000000000").Err())
			ids = append(ids, f.get(id).ID)
		}
		f.ElementsMatch(append(ids, f.add("Ocr")), f.searchAll(tasks.Filter{}, 2))
	})
}

func TestFoundJobsCarryOnlyAPreview(t *testing.T) {
	conform(t, func(f *fixture) {
		f.addJob(tasks.NewJob{Metadata: new(strings.Repeat("x", 1<<20)), UserToken: new("user")})
		page, err := f.store.Search(f.ctx, tasks.Filter{To: time.Now().Add(time.Hour)}, "", 10)
		f.NoError(err)
		f.Len(*page.Jobs[0].Metadata, tasks.PreviewLength)
		f.Equal("user", *page.Jobs[0].UserToken)
	})
}

func TestSearchRefusesNonsense(t *testing.T) {
	conform(t, func(f *fixture) {
		_, badCursor := f.store.Search(f.ctx, tasks.Filter{}, "x", 1)
		_, badSize := f.store.Search(f.ctx, tasks.Filter{}, "", tasks.MaxPageSize+1)
		_, badStatus := f.store.Search(f.ctx, tasks.Filter{Statuses: []tasks.Status{"Done"}}, "", 1)
		for _, err := range []error{badCursor, badSize, badStatus} {
			f.ErrorIs(err, tasks.ErrInvalid)
		}
	})
}

func TestApplySparesJobsThatCameToMatchAfterTheSearch(t *testing.T) {
	conform(t, func(f *fixture) {
		failedBefore, failsLater, startedBefore, startsLater := f.add("A"), f.add("B"), f.add("C"), f.add("D")
		f.finish(f.claim("A"), failedNow)
		failing, running := f.claim("B"), f.claim("C")
		asOf := func() time.Time {
			page, err := f.store.Search(f.ctx, tasks.Filter{}, "", 1)
			f.NoError(err)
			return page.AsOf
		}
		seen := asOf()
		f.until("the clock has moved on", func() bool { return asOf().After(seen) })
		f.finish(failing, failedNow)
		f.renew(running, runs.Progress{Percent: new(50)})
		worker := f.claim("D").Job.Worker
		f.add("E")

		touched := func(filter tasks.Filter) []string {
			filter.AsOf = seen
			ids, _, err := admin.Of(f.store).Apply(f.ctx, func(context.Context, string) error { return nil }, filter, "", 10)
			f.NoError(err)
			return ids
		}
		f.Equal([]string{startsLater, startedBefore, failsLater, failedBefore}, touched(tasks.Filter{}))
		f.Equal([]string{failedBefore}, touched(tasks.Filter{Statuses: []tasks.Status{tasks.Failed}}))
		f.Equal([]string{startedBefore}, touched(tasks.Filter{Statuses: []tasks.Status{tasks.Started}}))
		f.Equal([]string{startsLater, startedBefore}, touched(tasks.Filter{Statuses: []tasks.Status{tasks.New, tasks.Started}}))
		f.Equal([]string{startedBefore, failsLater, failedBefore}, touched(tasks.Filter{Worker: worker}))
	})
}

func TestApplyLeavesJobsThatNoLongerMatch(t *testing.T) {
	conform(t, func(f *fixture) {
		ids := f.addMany(3, tasks.NewJob{Type: new("Ocr")})
		// The index still lists this one as New.
		f.NoError(f.inspector.ArchiveTask("ocr", ids[1]))
		changed, next, err := admin.Of(f.store).Apply(f.ctx, f.store.Delete, tasks.Filter{Statuses: []tasks.Status{tasks.New}}, "", 10)
		f.NoError(err)
		f.Empty(next)
		f.Equal([]string{ids[2], ids[0]}, changed)
		f.Equal(tasks.Aborted, f.get(ids[1]).Status)
	})
}

func TestApplyLeavesAJobWhoseStatusChangesAfterTheSearch(t *testing.T) {
	conform(t, func(f *fixture) {
		id := f.add("Ocr")
		abortThenDelete := func(ctx context.Context, id string) error {
			_, err := f.store.Abort(f.ctx, id, nil)
			return errors.Join(err, f.store.Delete(ctx, id))
		}
		changed, _, err := admin.Of(f.store).Apply(f.ctx, abortThenDelete, tasks.Filter{Statuses: []tasks.Status{tasks.New}}, "", 10)
		f.NoError(err)
		f.Empty(changed)
		f.Equal(tasks.Aborted, f.get(id).Status)
	})
}
