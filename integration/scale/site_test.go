//go:build linux

// Package scale shows how jobgate behaves with much stored, and over a long time.
package scale

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/gateway/gatewaytest"
	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/admin"
	"github.com/jobgate/jobgate/tasks/lua"
	"github.com/jobgate/jobgate/tasks/runs"
)

const (
	// backlogType has all the waiting jobs, which is the worst case for a list. No worker serves it.
	backlogType = "Backlog"
	// busyToken has one job in twenty.
	busyToken = "busy"
	lease     = 15 * time.Second
)

var metadata = strings.Repeat("<Page>scan.tif</Page>", 15)[:300]

// site is a Redis with a history, a backlog, a gateway and idle workers.
type site struct {
	b       *testing.B
	jobs    int // of which a tenth wait
	types   int // and as many workers
	url     string
	meter   *meter
	gateway *gatewaytest.Gateway
	store   *tasks.Store

	waiting, finished []string // oldest first
	longRun           string   // the token of a run that never ends
	started           chan time.Time
}

func newSite(b *testing.B, jobs int) *site {
	server := testbed.StartRedis(b, "--slowlog-log-slower-than", "1000", "--slowlog-max-len", "100000")
	s := &site{b: b, jobs: jobs, types: max(jobs/5000, 6), url: server.URL, meter: newMeter(b, server.Addr)}
	s.gateway = gatewaytest.Start(b, gatewaytest.On(server.URL))
	s.store = s.gateway.Store
	s.store.Redis().AddHook(s.meter)
	s.fillHistory()
	s.fillBacklog()
	s.longRun = runs.NewRunToken()
	_, _, err := runs.Of(s.store).Claim(b.Context(), runs.Claim{Token: s.longRun, Type: backlogType, Worker: workerName(0), Lease: time.Hour})
	require.NoError(b, err)
	s.takeWaiting(0)
	s.startFleet()
	return s
}

func (s *site) servedType(n int) string { return fmt.Sprint("Type", n%(s.types-1)) }

func workerName(n int) string { return fmt.Sprint("Worker", n) }

func newJob(jobType, token string) tasks.NewJob {
	return tasks.NewJob{Type: &jobType, UserToken: &token, Metadata: &metadata}
}

func (s *site) add(jobs ...tasks.NewJob) []string {
	ids, err := s.store.Add(s.b.Context(), jobs...)
	require.NoError(s.b, err)
	return ids
}

// runNext claims a type's next job and ends it.
func (s *site) runNext(jobType, worker string, result runs.Result) {
	run, noJob, err := runs.Of(s.store).Claim(s.b.Context(),
		runs.Claim{Token: runs.NewRunToken(), Type: jobType, Worker: worker, Lease: lease, MaxAttempts: 3})
	require.NoError(s.b, err)
	require.Empty(s.b, noJob)
	_, err = runs.Of(s.store).Finish(s.b.Context(), run.Token, run.Job.ID, result)
	require.NoError(s.b, err)
}

// fillHistory runs ten jobs of each type, and copies them in turn.
func (s *site) fillHistory() {
	originals := 10 * s.types
	for n := range originals {
		token, result := fmt.Sprint("client", n%(s.types*5)), runs.Result{Outcome: tasks.RunCompleted}
		if n%18 == 0 {
			token = busyToken
		}
		if n%23 == 0 {
			result = runs.Result{Outcome: tasks.RunFailed, Error: "The scan is not a TIFF.", NoRetry: true}
		}
		s.finished = append(s.finished, s.add(newJob(s.servedType(n), token))...)
		s.runNext(s.servedType(n), workerName(n%s.types), result)
	}
	source, err := os.ReadFile("testdata/clone.lua")
	require.NoError(s.b, err)
	clone := lua.Link(string(source))
	for total := s.jobs * 9 / 10; len(s.finished) < total; {
		var copies []any
		for range min(10_000, total-len(s.finished)) {
			id := uuid.NewString()
			copies, s.finished = append(copies, "original", s.finished[len(s.finished)%originals], "id", id), append(s.finished, id)
		}
		args, err := clone.Bind("copies", copies)
		require.NoError(s.b, err)
		require.NoError(s.b, s.meter.redis.Eval(s.b.Context(), clone.Text, nil, args...).Err())
	}
}

func (s *site) fillBacklog() {
	for len(s.waiting) < s.jobs/10 {
		s.waiting = append(s.waiting, s.add(slices.Repeat([]tasks.NewJob{newJob(backlogType, "backlog")}, 1000)...)...)
	}
	queues, err := admin.Of(s.store).Queues(s.b.Context())
	require.NoError(s.b, err)
	stored := 0
	for _, queue := range queues {
		for _, count := range queue.Jobs {
			stored += count
		}
	}
	require.Len(s.b, queues, s.types)
	require.Equal(s.b, s.jobs, stored)
}

// takeWaiting returns the id of a job at a share of the way through the backlog, once.
func (s *site) takeWaiting(depth float64) string {
	at := int(depth * float64(len(s.waiting)-1))
	id := s.waiting[at]
	s.waiting = slices.Delete(s.waiting, at, at+1)
	return id
}
