package tasks_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/hibiken/asynq"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/admin"
	"github.com/jobgate/jobgate/tasks/backup"
	"github.com/jobgate/jobgate/tasks/legacy"
	"github.com/jobgate/jobgate/tasks/runs"
)

var longAgo = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

// oldJob was added so many seconds after longAgo.
func oldJob(status tasks.Status, second int) *backup.Snapshot {
	at := longAgo.Add(time.Duration(second) * time.Second)
	return &backup.Snapshot{Job: tasks.Job{
		ID: uuid.NewString(), Type: new("Ocr"), UserToken: new("user"), Metadata: new("input"), Status: status, AddedAt: at, UpdatedAt: at,
	}}
}

func (f *fixture) restore(jobs ...*backup.Snapshot) {
	f.t.Helper()
	verdicts, err := backup.Of(f.store).Restore(f.ctx, jobs)
	f.NoError(err)
	f.Equal(make([]error, len(jobs)), verdicts)
}

func (f *fixture) dump(selection backup.Selection) (jobs []*backup.Snapshot) {
	for job, err := range backup.Of(f.store).Dump(f.ctx, selection) {
		f.NoError(err)
		jobs = append(jobs, job)
	}
	return jobs
}

func idsOfSnapshots(jobs []*backup.Snapshot) (ids []string) {
	for _, job := range jobs {
		ids = append(ids, job.ID)
	}
	return ids
}

// copied moves every job, by way of an export, to a new store of the other kind.
func (f *fixture) copied() *fixture {
	start := startRedis
	if strings.HasSuffix(f.t.Name(), "redis") {
		start = startEmbedded
	}
	_, err := backup.Of(f.store).AdoptAll(f.ctx)
	f.NoError(err)
	var export bytes.Buffer
	f.NoError(backup.Write(&export, backup.Of(f.store).Dump(f.ctx, backup.Selection{})))
	other := newFixture(f.t, start(f.t))
	for row, err := range backup.Read(&export) {
		f.NoError(err)
		f.NoError(row.Fault)
		other.restore(row.Job)
	}
	other.checkIntegrity()
	return other
}

func TestAnExportRestoresJobsWhole(t *testing.T) {
	conform(t, func(f *fixture) {
		const odd = "\x00\x1b\r\n\u2028\ufffe \xff\xc0"
		ids := []string{f.addJob(tasks.NewJob{}), f.addJob(tasks.NewJob{Type: new(""), UserToken: new(""), Metadata: new("")})}
		for _, last := range []runs.Result{completed, failedNow, {Outcome: tasks.RunFailed, RetryDelay: time.Hour}} {
			ids = append(ids, f.addJob(tasks.NewJob{Type: new("O{c}r "), UserToken: new("User"), Metadata: new(odd)}))
			first := runs.Result{Outcome: tasks.RunFailed, ErrorID: -3, Error: "no paper", Report: strings.Repeat("long ", 60_000), CPUTime: time.Second, PeakMemory: 9}
			first.Messages, first.Note = new(odd), new("page 3")
			f.True(f.finish(f.claim("o{c}r"), first))
			f.True(f.finish(f.claim("o{c}r"), last))
		}
		ids = append(ids, f.add("Aborted"))
		f.abort(ids[len(ids)-1])

		other := f.copied()
		f.Equal(f.dump(backup.Selection{}), other.dump(backup.Selection{}))
		f.Equal(f.listed("user"), other.listed("user"))
		f.Equal(f.listed(""), other.listed(""))
		for _, id := range ids {
			seen := func(f *fixture) []any {
				runs, _ := f.store.Runs(f.ctx, id)
				messages, _ := f.store.Messages(f.ctx, id, 1)
				report, _ := f.store.Report(f.ctx, id, 1)
				return []any{f.get(id), runs, messages, report}
			}
			f.Equal(seen(f), seen(other))
		}
		f.Equal(odd, *other.get(ids[2]).Metadata)
		f.Equal(asynq.TaskStateRetry, other.task(tasks.Queue("o{c}r"), ids[4]).State)
	})
}

func TestPlainTasksKeepTheirOptionsAndDelays(t *testing.T) {
	conform(t, func(f *fixture) {
		f.add("Ocr")
		soon := time.Now().Add(time.Hour)
		task := asynq.NewTaskWithHeaders("Ocr", []byte{0xff}, map[string]string{"trace": "7", tasks.UserTokenHeader: "User"})
		info, err := f.client.Enqueue(task, asynq.Queue("ocr"), asynq.TaskID("=no guid"), asynq.ProcessAt(soon), asynq.MaxRetry(0),
			asynq.Deadline(soon.Add(time.Hour)), asynq.Retention(time.Minute), asynq.Unique(time.Hour))
		f.NoError(err)
		f.enqueue("Mail", asynq.Queue("mail"))
		others, err := backup.Of(f.store).AdoptAll(f.ctx)
		f.NoError(err)
		f.Equal(map[string]int{"mail": 1}, others)

		other := f.copied()
		f.Equal(f.task("ocr", info.ID), other.task("ocr", info.ID))
		_, err = other.client.Enqueue(task, asynq.Queue("ocr"), asynq.Unique(time.Hour))
		f.ErrorIs(err, asynq.ErrDuplicateTask)
		f.NoError(admin.Of(other.store).RunNow(f.ctx, info.ID))
		other.claim("Ocr")
		other.finish(other.claim("Ocr"), failed)
		f.Equal(tasks.Failed, other.get(info.ID).Status, "it allowed no retry")
	})
}

func TestWhatWasRunningIsRestoredAsNew(t *testing.T) {
	conform(t, func(f *fixture) {
		running, aborting, parent := f.add("Ocr"), f.add("Ocr"), f.split(3)
		f.renew(f.claim("Ocr"), runs.Progress{Percent: new(40), Messages: new("so far")})
		f.claim("Ocr")
		f.abort(aborting)
		part := f.claim("Upload")
		f.finish(part, failedNow)

		other := f.copied()
		f.Equal([]string{running, aborting, parent, part.Job.ID}, idsOfSnapshots(other.dump(backup.Selection{})))
		f.Equal(tasks.Aborted, other.get(aborting).Status)
		f.Equal(parent, other.get(part.Job.ID).Parent, "so that it runs as a part after a reset")
		f.NotContains(other.listed("user"), part.Job.ID)
		for jobType, id := range map[string]string{"Ocr": running, "Upload": parent} {
			job := other.get(id)
			f.Equal([]any{tasks.New, 0, 0}, []any{job.Status, job.Attempts, job.Percent})
			f.Nil(job.Parts)
			f.Equal([]string{id}, other.drain(jobType))
		}
		runs, _ := other.store.Runs(f.ctx, running)
		f.Equal([]tasks.Outcome{tasks.RunReturned, tasks.RunCompleted}, []tasks.Outcome{runs[0].Outcome, runs[1].Outcome})
		messages, _ := other.store.Messages(f.ctx, running, 1)
		f.Equal("so far", messages)
	})
}

func TestRestoringAgainChangesNothing(t *testing.T) {
	conform(t, func(f *fixture) {
		wasReset, deleted, large := oldJob(tasks.Failed, 1), oldJob(tasks.New, 2), oldJob(tasks.Completed, 3)
		deleted.FromTable, large.Metadata = true, new(strings.Repeat("x", 300<<10))
		jobs := []*backup.Snapshot{wasReset, deleted, large}
		verdicts, err := backup.Of(f.store).CheckRestore(f.ctx, jobs)
		f.NoError(err)
		f.Equal(make([]error, 3), verdicts)
		f.Empty(f.listed("user"))

		f.restore(jobs...)
		f.Negative(f.store.Redis().TTL(f.ctx, "asynq:{ocr}:t:"+large.ID).Val())
		f.reset(wasReset.ID, tasks.Changes{Type: "Convert"})
		f.Equal([]string{deleted.ID}, f.drain("Ocr"))
		err = f.store.Delete(f.ctx, deleted.ID)
		f.NoError(err)
		verdicts, err = backup.Of(f.store).Restore(f.ctx, jobs)
		f.NoError(err)
		f.Equal([]error{tasks.ErrDuplicateID, legacy.ErrRowDeleted, tasks.ErrDuplicateID}, verdicts)
		f.Equal(tasks.New, f.get(wasReset.ID).Status)
		f.gone(deleted.ID)
		f.Empty(f.store.Redis().Keys(f.ctx, "jobgate:staged:*").Val())
	})
}

func TestAJobOfManySmallRunsIsRestoredAmongOthers(t *testing.T) {
	conform(t, func(f *fixture) {
		jobs := []*backup.Snapshot{oldJob(tasks.Completed, 0), oldJob(tasks.Completed, 1)}
		for n := range 100 {
			jobs[0].Runs = append(jobs[0].Runs, backup.RunSnapshot{RunRecord: tasks.RunRecord{Number: n + 1}, Messages: "m", Report: "r"})
		}
		f.restore(jobs...)
		restored := f.dump(backup.Selection{})
		f.Equal(idsOfSnapshots(jobs), idsOfSnapshots(restored))
		f.Len(restored[0].Runs, 100)
	})
}

func TestAChangeOutdatesOnlyATablesEarlierRows(t *testing.T) {
	conform(t, func(f *fixture) {
		job := oldJob(tasks.Completed, 0)
		backedUp, saved, later, unstarted := *job, *job, *job, *job
		saved.FromTable, saved.UpdatedAt = true, longAgo.Add(7*time.Millisecond)
		later.FromTable, later.UpdatedAt = true, longAgo.Add(10*time.Millisecond)
		unstarted.FromTable, unstarted.UpdatedAt = true, time.Time{}
		expect := func(want ...error) {
			f.t.Helper()
			results, err := backup.Of(f.store).CheckRestore(f.ctx, []*backup.Snapshot{&backedUp, &saved, &later, &unstarted})
			f.NoError(err)
			f.Equal(want, results)
		}
		f.NoError(legacy.Of(f.store).RecordRowChange(f.ctx, nil, &unstarted.Job))
		expect(nil, nil, nil, nil)
		// SQL Server's datetime counts in 300ths of a second.
		job.UpdatedAt = longAgo.Add(2 * time.Second / 300)
		f.NoError(legacy.Of(f.store).RecordRowChange(f.ctx, &job.Job, nil))
		expect(nil, legacy.ErrRowDeleted, legacy.ErrRowDeleted, legacy.ErrRowDeleted)
		f.NoError(legacy.Of(f.store).RecordRowChange(f.ctx, nil, &unstarted.Job))
		expect(nil, legacy.ErrRowChanged, nil, nil)
		f.NoError(legacy.Of(f.store).RecordRowChange(f.ctx, &unstarted.Job, &unstarted.Job))
		expect(nil, legacy.ErrRowChanged, nil, nil)

		f.restore(&unstarted)
		f.False(f.get(job.ID).UpdatedAt.Before(job.AddedAt))

		f.NoError(f.store.Delete(f.ctx, job.ID))
		later.EvenIfDeleted = true
		expect(nil, legacy.ErrRowDeleted, nil, legacy.ErrRowDeleted)
		gone, err := legacy.Of(f.store).RowsGone(f.ctx, "another", job.ID)
		f.NoError(err)
		f.Equal(map[string]bool{job.ID: true}, gone)
	})
}

func TestAResetOrAbortedRowThatTheFirstReleaseNotedIsImported(t *testing.T) {
	conform(t, func(f *fixture) {
		wasReset, aborted := oldJob(tasks.New, 0), oldJob(tasks.Failed, 1)
		wasReset.UpdatedAt, aborted.MustAbort = time.Time{}, true
		for _, row := range []*backup.Snapshot{wasReset, aborted} {
			row.FromTable = true
			f.NoError(f.store.Redis().HSet(f.ctx, "jobgate:old-rows", row.ID, time.Now().UnixMilli()).Err())
		}
		f.restore(wasReset, aborted)
	})
}

func TestAnIDThatComesTwiceIsStoredOnce(t *testing.T) {
	conform(t, func(f *fixture) {
		first, second := oldJob(tasks.Completed, 0), oldJob(tasks.New, 1)
		second.ID, second.Type = first.ID, new("Convert")
		verdicts, err := backup.Of(f.store).Restore(f.ctx, []*backup.Snapshot{first, second})
		f.NoError(err)
		f.Equal([]error{nil, tasks.ErrDuplicateID}, verdicts)
	})
}

func TestRestoreRefusesOnlyTheJobsAtFault(t *testing.T) {
	conform(t, func(f *fixture) {
		limits := tasks.DefaultLimits
		limits.Types, limits.Metadata = 1, 10
		jobs, causes := []*backup.Snapshot{oldJob(tasks.Completed, 0)}, []string{""}
		for cause, spoil := range map[string]func(*backup.Snapshot){
			"limits.types":    func(s *backup.Snapshot) { s.Type = new("Other") },
			"limits.metadata": func(s *backup.Snapshot) { s.Metadata = new("eleven byte") },
			"status":          func(s *backup.Snapshot) { s.Status = tasks.NotFound },
			"time of adding":  func(s *backup.Snapshot) { s.AddedAt = time.Time{} },
			"protobuf":        func(s *backup.Snapshot) { s.Task = []byte{0xff} },
			"101 percent":     func(s *backup.Snapshot) { s.Percent = 101 },
		} {
			jobs, causes = append(jobs, oldJob(tasks.New, 1)), append(causes, cause)
			spoil(jobs[len(jobs)-1])
		}
		verdicts, err := backup.Of(f.open(limits)).Restore(f.ctx, jobs)
		f.NoError(err)
		for i := 1; i < len(jobs); i++ {
			f.ErrorContains(verdicts[i], causes[i])
		}
		f.Equal([]string{jobs[0].ID}, f.listed("user"))
	})
}

func TestOldJobsJoinAQueueByAge(t *testing.T) {
	conform(t, func(f *fixture) {
		young := f.add("Ocr")
		var jobs []*backup.Snapshot
		for second := range 20 {
			jobs = append(jobs, oldJob(tasks.New, second))
		}
		want := append(idsOfSnapshots(jobs), young)
		rand.Shuffle(len(jobs), func(i, j int) { jobs[i], jobs[j] = jobs[j], jobs[i] })
		f.restore(jobs...)
		f.Equal(want, f.drain("Ocr"))
	})
}

// The time in scripts is only reported, since a loaded machine stretches any script.
func TestOldJobsJoinALongQueueAtSize(t *testing.T) {
	t.Parallel()
	f := newFixture(t, startRedis(t))
	db, waiting := f.store.Redis(), testbed.Size(105_000, 2_000_000)
	// Ids alone make the queue long; those without a hash count as young.
	for range waiting / 5000 {
		f.NoError(db.LPush(f.ctx, "asynq:{ocr}:pending", slices.Repeat([]any{uuid.NewString()}, 5000)...).Err())
	}
	var jobs []*backup.Snapshot
	for second := range testbed.Size(30, 3000) {
		jobs = append(jobs, oldJob(tasks.New, second))
	}
	want := idsOfSnapshots(jobs)
	const exact = 300
	rand.Shuffle(len(jobs), func(i, j int) { jobs[i], jobs[j] = jobs[j], jobs[i] })
	f.NoError(db.ConfigResetStat(f.ctx).Err())
	f.restore(jobs...)
	front := db.LRange(f.ctx, "asynq:{ocr}:pending", int64(-len(want)), -1).Val()
	slices.Reverse(front)
	f.Equal(countEach(want), countEach(front), "all are ahead of the young ones")
	f.Equal(want[:min(exact, len(want))], front[:min(exact, len(want))])
	stats := db.Info(f.ctx, "commandstats").Val()
	f.NotContains(stats, "cmdstat_linsert", "it would walk the whole queue")
	for line := range strings.Lines(stats) {
		if strings.HasPrefix(line, "cmdstat_evalsha") {
			t.Log(line)
		}
	}
}

func TestRestoredFailuresOutliveAsynqsArchive(t *testing.T) {
	t.Parallel()
	f := newFixture(t, startRedis(t))
	jobs := make([]*backup.Snapshot, 10_100)
	for i := range jobs {
		jobs[i] = oldJob(tasks.Failed, i)
	}
	f.restore(jobs...)
	f.NoError(f.inspector.ArchiveTask("ocr", f.add("Ocr")))
	f.Len(f.listed("user"), len(jobs)+1)
}

func TestADumpMeetsEachJobOnceWhileJobsChange(t *testing.T) {
	conform(t, func(f *fixture) {
		jobs := make([]*backup.Snapshot, 900)
		for i := range jobs {
			jobs[i] = oldJob([]tasks.Status{tasks.Completed, tasks.Failed}[i%2], i)
			jobs[i].Type = new(fmt.Sprint("Type", i%3))
		}
		f.restore(jobs...)
		var met []string
		for job, err := range backup.Of(f.store).Dump(f.ctx, backup.Selection{}) {
			f.NoError(err)
			// Some are behind the reader, some on its page, and some ahead.
			if met = append(met, job.ID); len(met)%30 == 1 {
				f.reset(jobs[rand.N(len(jobs))].ID, tasks.Changes{Type: fmt.Sprint("Moved", len(met)%4)})
			}
		}
		f.Equal(idsOfSnapshots(jobs), met)
	})
}

func TestADumpSelectsAndFollowsOtherTools(t *testing.T) {
	conform(t, func(f *fixture) {
		jobs := []*backup.Snapshot{oldJob(tasks.New, 0), oldJob(tasks.New, 1), oldJob(tasks.Failed, 2), oldJob(tasks.Completed, 3)}
		jobs[3].Type = nil
		f.restore(jobs...)
		selected := func(selection backup.Selection) []string { return idsOfSnapshots(f.dump(selection)) }
		f.Equal(idsOfSnapshots(jobs[1:3]), selected(backup.Selection{From: jobs[1].AddedAt, To: jobs[3].AddedAt}))
		f.Equal(idsOfSnapshots(jobs[3:]), selected(backup.Selection{Types: []string{"", " "}}))
		f.Equal(idsOfSnapshots(jobs[2:3]), selected(backup.Selection{Statuses: []tasks.Status{tasks.Failed}}))

		f.NoError(f.inspector.DeleteTask("ocr", jobs[0].ID))
		f.NoError(f.inspector.ArchiveTask("ocr", jobs[1].ID))
		left := f.dump(backup.Selection{})
		f.Equal(idsOfSnapshots(jobs[1:]), idsOfSnapshots(left))
		f.Equal(tasks.Aborted, left[0].Status)
	})
}

func TestARestoredFleetJobRemovesItsFailedPartWhenItSplitsAgain(t *testing.T) {
	conform(t, func(f *fixture) {
		f.split(2)
		part := f.failEveryPart(1)[0]
		other := f.copied()
		run := other.claim("Upload")
		other.addParts(run, 2)
		f.True(other.finish(run, runs.Result{Outcome: tasks.RunCompleted, Parts: 2}))
		other.gone(part)
		f.Len(other.drain("Upload"), 2)
	})
}
