package tasks_test

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hibiken/asynq"
	"golang.org/x/sync/errgroup"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
)

const guid = "3f2c8a10-0b7e-4d19-9c04-0e6a1b2d7f85"

func TestNewJobReadsBackAsSent(t *testing.T) {
	conform(t, func(f *fixture) {
		for _, sent := range []tasks.NewJob{
			{Type: new("OCR "), UserToken: new("Scans  "), Metadata: new("a\r\nb\x00\x1b\uFFFE\xff")},
			{Type: new(""), UserToken: new(""), Metadata: new("")},
			{Type: new("a/{b}"), Metadata: new(strings.Repeat("x", 1<<20))},
			{},
		} {
			job := f.get(f.addJob(sent))
			f.WithinDuration(time.Now(), job.AddedAt, time.Minute)
			f.Equal(&tasks.Job{
				ID: job.ID, Type: sent.Type, UserToken: sent.UserToken, Metadata: sent.Metadata,
				Status: tasks.New, AddedAt: job.AddedAt, UpdatedAt: job.AddedAt,
			}, job)
		}
	})
}

func TestEveryGUIDSpellingNamesOneJob(t *testing.T) {
	conform(t, func(f *fixture) {
		for _, spelling := range []string{
			strings.ToUpper(guid), "{" + guid + "}", "(" + guid + ")", " " + guid + "\n", strings.ReplaceAll(guid, "-", ""),
			"{0x3f2c8a10,0x0b7e,0x4d19,{0x9c,0x04,0x0e,0x6a,0x1b,0x2d,0x7f,0x85}}",
			"{0X3F2C8A10, 0xb7e, 0x4d19, {0x9c, 0x4, 0xe, 0x6a, 0x1b, 0x2d, 0x7f, 0x85}}",
		} {
			f.Equal(guid, f.addJob(tasks.NewJob{ID: spelling}))
			f.Equal(guid, f.get(spelling).ID)
			f.NoError(f.store.Delete(f.ctx, spelling))
		}
		for _, bad := range []string{"nope", " ", guid + "0", "[" + guid + "]", "{" + guid + ")", "urn:uuid:" + guid} {
			_, err := f.store.Add(f.ctx, tasks.NewJob{ID: bad})
			f.ErrorIs(err, tasks.ErrBadID, bad)
		}
	})
}

func TestIDIsUniqueAcrossTypesAndPlainTasks(t *testing.T) {
	conform(t, func(f *fixture) {
		for _, taken := range []string{f.add("Ocr"), f.enqueue("Mail", asynq.Queue("mail"))} {
			_, err := f.store.Add(f.ctx, tasks.NewJob{ID: taken, Type: new("Video")})
			f.ErrorIs(err, tasks.ErrDuplicateID)
			f.ErrorContains(err, taken)
		}
	})
}

func TestBatchIsAllOrNothing(t *testing.T) {
	conform(t, func(f *fixture) {
		good, taken := tasks.NewJob{ID: guid, Type: new("Ocr"), UserToken: new("batch")}, f.add("Video")
		for _, bad := range []tasks.NewJob{{ID: "nope"}, {ID: taken}, {ID: "{" + guid + "}"}, {Type: new("\xff")}} {
			_, err := f.store.Add(f.ctx, good, bad)
			f.Error(err)
			f.gone(guid)
			f.Empty(f.listed("batch"))
		}
	})
}

func TestLargeBatchKeepsItsOrder(t *testing.T) {
	conform(t, func(f *fixture) {
		jobs := make([]tasks.NewJob, 2500)
		for i := range jobs {
			jobs[i] = tasks.NewJob{Type: new([]string{"A", "B"}[i%2]), UserToken: new("user")}
		}
		ids, err := f.store.Add(f.ctx, jobs...)
		f.NoError(err)
		ids = append(ids, f.add("A"))
		f.Equal(ids, f.listed("user"))
		f.Equal([]string{ids[0], ids[2], ids[1]}, []string{f.claim("A").Job.ID, f.claim("A").Job.ID, f.claim("B").Job.ID})
	})
}

func TestEachLimitNamesItself(t *testing.T) {
	conform(t, func(f *fixture) {
		small := f.open(tasks.Limits{Metadata: 4, Batch: 2, TypeLength: 3, Types: 2, UserToken: 2})
		_, err := small.Add(f.ctx, tasks.NewJob{Type: new("äöü"), Metadata: new("1234"), UserToken: new("12")}, tasks.NewJob{Type: new("b")})
		f.NoError(err)
		for setting, jobs := range map[string][]tasks.NewJob{
			"limits.metadata":    {{Type: new("b"), Metadata: new("12345")}},
			"limits.batch":       {{}, {}, {}},
			"limits.type_length": {{Type: new("abcd")}},
			"limits.user_token":  {{Type: new("b"), UserToken: new("123")}},
			"limits.types":       {{Type: new("c")}},
		} {
			_, err := small.Add(f.ctx, jobs...)
			var limit *tasks.LimitError
			f.ErrorAs(err, &limit)
			f.Equal(setting, limit.Setting)
		}
		_, err = small.Reset(f.ctx, f.add("b"), tasks.Changes{Type: "c"})
		f.ErrorContains(err, "limits.types")
	})
}

func TestTypeWithoutJobsStopsCounting(t *testing.T) {
	conform(t, func(f *fixture) {
		small := f.open(tasks.Limits{Batch: 1, TypeLength: 9, Types: 1})
		f.NoError(f.store.Delete(f.ctx, f.add("Typo")))
		defer f.startMaintenance()()
		f.until("another type fits", func() bool {
			_, err := small.Add(f.ctx, tasks.NewJob{Type: new("Ocr")})
			return err == nil
		})
	})
}

func TestNamesIgnoreCaseAndTrailingBlanks(t *testing.T) {
	conform(t, func(f *fixture) {
		id := f.addJob(tasks.NewJob{Type: new("Überblick "), UserToken: new("ÄRGER ")})
		f.Equal([]string{id}, f.listed("ärger"))
		f.Empty(f.listed(" ärger"))
		f.Equal(id, f.claim("üBERBLICK").Job.ID)
	})
}

func TestNoTokenIsNotTheEmptyToken(t *testing.T) {
	conform(t, func(f *fixture) {
		f.addJob(tasks.NewJob{})
		empty := f.addJob(tasks.NewJob{UserToken: new("")})
		f.Equal([]string{empty}, f.listed(""))
	})
}

func TestTypesNeverShareAQueue(t *testing.T) {
	conform(t, func(f *fixture) {
		types := []string{"", "default", "~Untyped", "a/b", "a~2Fb", "{a}", "a", "a}:t:"}
		for _, jobType := range types {
			f.addJob(tasks.NewJob{Type: &jobType, Metadata: new(fmt.Sprintf("%q", jobType))})
			f.NotRegexp(`[{}/]`, tasks.Queue(jobType))
		}
		for _, jobType := range types {
			f.Equal(fmt.Sprintf("%q", jobType), *f.claim(jobType).Job.Metadata)
			f.Equal(runs.QueueEmpty, f.noJob(claimOf(jobType)))
		}
	})
}

func TestConcurrentCallersEachGetTheirOwnAnswer(t *testing.T) {
	conform(t, func(f *fixture) {
		const callers = 300
		var winners atomic.Int32
		var calls errgroup.Group
		for i := range callers {
			calls.Go(func() error {
				// Every caller races for one id, and some are too large to share a script.
				metadata := strconv.Itoa(i) + strings.Repeat("x", i%20/19<<20)
				own := tasks.NewJob{UserToken: new("user"), Metadata: &metadata}
				ids, err := f.store.Add(f.ctx, own, tasks.NewJob{ID: guid, Type: new("Type" + strconv.Itoa(i))})
				if err == nil {
					winners.Add(1)
				} else if errors.Is(err, tasks.ErrDuplicateID) {
					ids, err = f.store.Add(f.ctx, own)
				}
				if err != nil {
					return err
				}
				job, err := f.store.Get(f.ctx, ids[0])
				if err == nil && *job.Metadata != metadata {
					err = errors.New("a caller read another's job")
				}
				return err
			})
		}
		f.NoError(calls.Wait())
		f.EqualValues(1, winners.Load())
		f.Len(f.listed("user"), callers)
	})
}
