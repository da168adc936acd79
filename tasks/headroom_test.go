package tasks_test

import (
	"crypto/rand"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
)

// figure reads the number behind a label in a section of INFO.
func figure(server *testbed.Redis, section, label string) int {
	found := regexp.MustCompile(label + `(\d+)`).FindStringSubmatch(server.Do("INFO", section).(string))
	if found == nil {
		return 0
	}
	number, _ := strconv.Atoi(found[1])
	return number
}

func (f *fixture) tryAdd(metadata string) error {
	_, err := f.store.Add(f.ctx, tasks.NewJob{Type: new("Ocr"), UserToken: new("user"), Metadata: &metadata})
	return err
}

func TestNewJobsAreRefusedBeforeRedisIsFull(t *testing.T) {
	t.Parallel()
	const limit = 16 << 20
	server := testbed.StartRedis(t, "--maxmemory", strconv.Itoa(limit))
	f := newFixture(t, server.URL)
	metadata := strings.Repeat("x", 15_000)
	var callers sync.WaitGroup
	for range 3 {
		gateway := newFixture(t, server.URL)
		for range 10 {
			callers.Go(func() {
				var err error
				for added := 0; err == nil && added < limit; added += len(metadata) {
					err = gateway.tryAdd(metadata)
				}
				if assert.ErrorIs(t, err, tasks.ErrFull) {
					assert.ErrorContains(t, err, "of 16.0 MiB (maxmemory)")
				}
			})
		}
	}
	callers.Wait()
	f.Zero(figure(server, "errorstats", "errorstat_OOM:count="), "refusals by Redis itself")
	ids := f.listed("user")
	f.Greater(len(ids)*len(metadata), limit/2, "bytes accepted")

	for _, id := range ids[:len(ids)/4] {
		f.NoError(f.store.Delete(f.ctx, id))
	}
	f.until("jobs are accepted again", func() bool { return f.tryAdd(metadata) == nil })
	f.checkIntegrity()
}

func TestJobThatDoesNotFitLeavesHeadroomForSmallOnes(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testbed.StartRedis(t, "--maxmemory", "4mb").URL)
	err := f.tryAdd(strings.Repeat("x", 3<<20))
	f.ErrorIs(err, tasks.ErrFull)
	_, isLimit := errors.AsType[*tasks.LimitError](err)
	f.True(isLimit)
	f.NotErrorIs(err, tasks.ErrUnavailable)
	f.NoError(f.tryAdd("small"))
	f.Len(f.listed("user"), 1)
}

func TestAcceptedJobsGoOnPastMaxmemory(t *testing.T) {
	t.Parallel()
	server := testbed.StartRedis(t)
	f := newFixture(t, server.URL)
	ids := f.addMany(6, tasks.NewJob{Type: new("Ocr"), UserToken: new("user")})
	running, lost := f.claim("Ocr"), f.claimBriefly("Ocr")

	// So soon after an add, its reading of the memory is most often still in use.
	f.NoError(f.tryAdd(""))
	server.Do("CONFIG", "SET", "maxmemory", 1)
	f.ErrorIs(f.tryAdd(""), tasks.ErrFull)
	f.Len(f.listed("user"), 7)

	f.store = f.open(tasks.DefaultLimits)
	f.Equal(runs.Continue, f.renew(running, runs.Progress{Percent: new(50), Messages: new("half way")}))
	f.Equal(50, f.get(ids[0]).Percent)
	f.True(f.finish(running, completed))
	f.True(f.abort(ids[2]))
	f.reset(ids[2], tasks.Changes{})
	f.NoError(f.store.Delete(f.ctx, ids[3]))
	f.gone(ids[3])
	stop := f.startMaintenance()
	f.untilStatus(lost.Job.ID, tasks.New)
	stop()
	f.Equal(runs.StoreFull, f.noJob(claimOf("Ocr")))
	f.Equal(runs.QueueEmpty, f.noJob(claimOf("Video")))
	f.NoError(f.store.Delete(f.ctx, ids[0]))
	for range 5 {
		// With nothing left to delete, one job at a time runs, for its client to delete.
		run := f.claim("Ocr")
		f.Contains([]runs.NoJobReason{runs.StoreFull, runs.QueueEmpty}, f.noJob(claimOf("Ocr")))
		f.True(f.finish(run, completed))
		f.NoError(f.store.Delete(f.ctx, run.Job.ID))
	}
	f.Empty(f.listed("user"))
	f.checkIntegrity()
}

func TestClaimsAreHeldBackBeforeOutputFillsRedis(t *testing.T) {
	t.Parallel()
	const limit, jobs = 16 << 20, 120
	server := testbed.StartRedis(t, "--maxmemory", strconv.Itoa(limit))
	f := newFixture(t, server.URL)
	f.addMany(jobs, tasks.NewJob{Type: new("Ocr")})
	output := make([]byte, 200<<10)
	_, _ = rand.Read(output)
	result := runs.Result{Outcome: tasks.RunCompleted, Progress: runs.Progress{Messages: new(string(output))}}
	runUntilHeld := func() (ids []string) {
		run, _, err := runs.Of(f.store).Claim(f.ctx, claimOf("Ocr"))
		for f.NoError(err); run != nil; {
			finished, err := runs.Of(f.store).FinishAndClaim(f.ctx, run.Token, run.Job.ID, result, claimOf("Ocr"))
			f.NoError(err)
			f.True(finished.Stored)
			ids, run = append(ids, run.Job.ID), finished.Next
		}
		return ids
	}
	done := runUntilHeld()
	f.Greater(len(done)*len(output), limit/2)
	f.Less(len(done), jobs)
	f.Zero(figure(server, "errorstats", "errorstat_OOM:count="), "writes past maxmemory")
	f.Contains(f.assessment("memory").Text, "new jobs are refused")

	for ended := 0; ended < jobs; done = runUntilHeld() {
		for _, id := range done {
			kept, err := f.store.Messages(f.ctx, id, 0)
			f.NoError(err)
			f.Equal(string(output), kept)
			f.NoError(f.store.Delete(f.ctx, id))
			ended++
		}
		f.until("jobs start again", func() bool {
			return ended == jobs || f.tryAdd("") == nil && f.store.Delete(f.ctx, f.listed("user")[0]) == nil
		})
	}
	f.checkIntegrity()
}

func TestLargeAddsInFlightStayBelowTheMark(t *testing.T) {
	t.Parallel()
	server := testbed.StartRedis(t, "--maxmemory", "16mb")
	f, metadata := newFixture(t, server.URL), strings.Repeat("x", 3<<20)
	var callers sync.WaitGroup
	for range 100 {
		callers.Go(func() {
			if err := f.tryAdd(metadata); err != nil {
				assert.ErrorContains(t, err, "would take it past 90%")
			}
		})
	}
	callers.Wait()
	f.NotEmpty(f.listed("user"))
	f.Less(len(f.listed("user"))*len(metadata), 16<<20*9/10)
}

func TestHeadroomIsNotAskedForOnEachAdd(t *testing.T) {
	t.Parallel()
	server := testbed.StartRedis(t, "--maxmemory", "100mb")
	f := newFixture(t, server.URL)
	const adds = 200
	for range adds {
		f.add("Ocr")
	}
	f.Less(figure(server, "commandstats", "cmdstat_info:calls="), adds/2)
}

func TestRedisThatCanEvictIsRefused(t *testing.T) {
	t.Parallel()
	// As on a hosted service, the user may not ask for the configuration.
	server := testbed.StartRedis(t, "--maxmemory", "100mb", "--user", "guest", "on", ">p", "~*", "&*", "+@all", "-config")
	url := "redis://guest:p@" + server.Addr
	f := newFixture(t, url)
	for _, policy := range []string{"allkeys-lru", "allkeys-random", "volatile-lru", "volatile-ttl"} {
		server.Do("CONFIG", "SET", "maxmemory-policy", policy)
		_, err := tasks.Open(f.ctx, url, tasks.DefaultLimits)
		f.ErrorContains(err, "maxmemory-policy is "+policy)
		f.NotErrorIs(err, tasks.ErrUnavailable, "waiting will not help")
	}
	f.ErrorContains(f.tryAdd(""), "set maxmemory-policy to noeviction", "in a process that had started before")

	server.Do("CONFIG", "SET", "maxmemory", 0)
	f.store = f.open(tasks.DefaultLimits)
	f.NoError(f.tryAdd(""), "without a limit nothing is evicted")
	f.True(f.assessment("memory").Risky)
}

func TestUserWhoMayNotAskForInfoIsToldSo(t *testing.T) {
	t.Parallel()
	server := testbed.StartRedis(t, "--user", "guest", "on", ">p", "~*", "&*", "+@all", "-@dangerous")
	_, err := tasks.Open(t.Context(), "redis://guest:p@"+server.Addr, tasks.DefaultLimits)
	require.ErrorContains(t, err, "add +info")
}
