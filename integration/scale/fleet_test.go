//go:build linux

package scale

import (
	"context"
	"encoding/json"
	"log/slog"
	"sync"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/maintenance"
	"github.com/jobgate/jobgate/tasks/runs"
	"github.com/jobgate/jobgate/tasks/workers"
)

const (
	typesPerWorker = 5
	heartbeatEvery = 5 * time.Second
)

// startFleet plays the daemons in this process, since 200 real ones would take
// gigabytes. Each has its own connections, and makes the calls that an idle workerd makes.
func (s *site) startFleet() {
	ctx, stop := context.WithCancel(context.Background())
	var parts sync.WaitGroup
	s.started = make(chan time.Time, 1)
	typeSettings, err := json.Marshal(settings.JobType{})
	require.NoError(s.b, err)
	for n := range s.types {
		store, err := tasks.Open(ctx, s.url, tasks.DefaultLimits)
		require.NoError(s.b, err)
		s.b.Cleanup(func() { store.Close() })
		store.Redis().AddHook(s.meter)
		worker := workers.Worker{ID: runs.NewRunToken(), Name: workerName(n), StartedAt: time.Now(), Cores: 8}
		for i := range typesPerWorker {
			jobType := s.servedType(n + i)
			worker.Types = append(worker.Types, workers.WorkerType{Name: jobType, Slots: 4, Settings: typeSettings})
			parts.Go(func() { s.takeJobs(ctx, store, workerName(n), jobType) })
		}
		// Real daemons start at different times, so their heartbeats do not come together.
		time.Sleep(heartbeatEvery / time.Duration(s.types))
		parts.Go(func() { beat(ctx, store, worker) })
		parts.Go(func() { workers.Of(store).AbortCancelled(ctx) })
		parts.Go(func() { _ = maintenance.New(store, lease, slog.New(slog.DiscardHandler)).Run(ctx) })
	}
	s.b.Cleanup(func() {
		stop()
		parts.Wait()
	})
	require.Eventually(s.b, func() bool {
		fleet, _ := workers.Of(s.store).Fleet(ctx)
		return len(fleet.Workers) == s.types
	}, testbed.Timeout, 100*time.Millisecond)
}

// beat outlasts errors, as a daemon does.
func beat(ctx context.Context, store *tasks.Store, worker workers.Worker) {
	var names []string
	for _, t := range worker.Types {
		names = append(names, t.Name)
	}
	for named := (time.Time{}); ; {
		_, _ = workers.Of(store).Heartbeat(ctx, worker, 3*heartbeatEvery, "")
		if time.Since(named) > workers.NameTypesEvery && workers.Of(store).NameTypes(ctx, names) == nil {
			named = time.Now()
		}
		select {
		case <-time.After(heartbeatEvery):
		case <-ctx.Done():
			return
		}
	}
}

// takeJobs is a daemon's dispatcher, with jobs that end at once.
func (s *site) takeJobs(ctx context.Context, store *tasks.Store, worker, jobType string) {
	for emptyClaims := 0; ctx.Err() == nil; {
		run, noJob, _ := runs.Of(store).Claim(ctx, runs.Claim{Token: runs.NewRunToken(), Type: jobType, Worker: worker, Lease: lease, MaxAttempts: 3})
		began := time.Now()
		if run != nil {
			if _, err := runs.Of(store).Finish(ctx, run.Token, run.Job.ID, runs.Result{Outcome: tasks.RunCompleted}); err != nil {
				s.b.Error(err)
			}
			s.started <- began
			emptyClaims = 0
			continue
		}
		emptyClaims++
		runs.Pace(ctx, noJob, emptyClaims)
		if runs.Of(store).AwaitWork(ctx, jobType); time.Since(began) > time.Second {
			emptyClaims = 0
		}
	}
}
