//go:build linux

package scale

import (
	"cmp"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/hibiken/asynq"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/gateway/audit"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
	"github.com/jobgate/jobgate/tasks/workers"
)

// operations are what could hold Redis for long, and with it every other caller.
var operations = []struct {
	name string
	work func(s *site)
}{
	{"ticks, an audit and heartbeats", (*site).audit},
	{"/metrics", getting("/metrics")},
	{"the dashboard's reads", func(s *site) {
		s.fillLastHour()
		getting("/api/v1/queues", "/api/v1/workers", "/api/v1/throughput", "/api/v1/jobs?waiting=true")(s)
	}},
	{"asynqmon's reads", getting("/asynq/api/queues", "/asynq/api/servers", "/asynq/api/queues/backlog/pending_tasks?page=2000&size=20")},
	{"search pages of 500", getting("/api/v1/jobs?limit=500", "/api/v1/jobs?limit=500&status=Completed", "/api/v1/jobs?limit=500&status=Failed")},
	{"searches that match little", getting("/api/v1/jobs?status=Completed&user_token=backlog", "/api/v1/jobs?status=Completed&user_token=busy&worker=Worker1")},
	{"places of 500 jobs in mid-queue", func(s *site) {
		reasons, err := workers.Of(s.store).WhyWaiting(s.b.Context(), workers.Fleet{}, s.waiting[len(s.waiting)/2:][:500]...)
		require.NoError(s.b, err)
		require.Equal(s.b, len(s.waiting)/2+1, reasons[0].Place)
	}},
	{"GetClientJobs of a twentieth of all jobs", func(s *site) {
		ids, err := s.store.ClientJobs(s.b.Context(), busyToken)
		require.NoError(s.b, err)
		require.InEpsilon(s.b, s.jobs/20, len(ids), 0.2)
	}},
	{"bulk abort, reset and delete of 500 in mid-queue", (*site).changeMany},
	{"200 retries due at once in mid-queue", (*site).retryMany},
	{"2,000 plain tasks behind the backlog", func(s *site) { s.adoptPlain(tasks.Queue(backlogType)) }},
	{"2,000 plain tasks in default", func(s *site) { s.adoptPlain("default") }},
	{"a sweep, after the Inspector deleted a job", (*site).sweep},
}

func printHolds(sites [2]*site) {
	const worthShowing = 2 * time.Millisecond
	for _, operation := range operations {
		var cpu, clock [2]map[string]time.Duration
		var total [2]time.Duration
		for i, s := range sites {
			before := s.meter.cpu()
			cpu[i], clock[i] = s.meter.holds(func() { operation.work(s) })
			total[i] = s.meter.cpu() - before
		}
		table(fmt.Sprintf("%-50s\tRedis CPU ms, small\tlarge\tSLOWLOG ms, large", operation.name), func(row func(string, ...any)) {
			scripts := slices.SortedFunc(maps.Keys(cpu[1]), func(a, b string) int { return cmp.Compare(cpu[1][b], cpu[1][a]) })
			for rank, script := range scripts {
				if rank == 0 || cpu[1][script] > worthShowing {
					row("  longest %s\t%.1f\t%.1f\t%.1f", script, ms(cpu[0][script]), ms(cpu[1][script]), ms(clock[1][script]))
				}
			}
			row("  all, with the fleet's and the meter's calls\t%.0f\t%.0f\t", ms(total[0]), ms(total[1]))
		})
	}
}

func (s *site) until(condition func() bool) {
	require.Eventually(s.b, condition, 10*time.Minute, 50*time.Millisecond)
}

func getting(paths ...string) func(s *site) {
	return func(s *site) {
		for _, path := range paths {
			request, err := http.NewRequestWithContext(s.b.Context(), http.MethodGet, s.gateway.URL+path, nil)
			require.NoError(s.b, err)
			request.Header.Set("Authorization", "Bearer "+s.gateway.AdminToken)
			response, err := http.DefaultClient.Do(request)
			require.NoError(s.b, err)
			body, _ := io.ReadAll(response.Body)
			response.Body.Close()
			require.Equal(s.b, http.StatusOK, response.StatusCode, "%s: %.200s", path, body)
		}
	}
}

// audit makes the rarer step of maintenance due, and waits for it.
func (s *site) audit() {
	ctx, direct := s.b.Context(), s.meter.redis
	require.NoError(s.b, direct.HDel(ctx, "jobgate:state", "audited").Err())
	s.until(func() bool { return direct.HExists(ctx, "jobgate:state", "audited").Val() })
}

// fillLastHour gives each minute a success and a failure of every type.
func (s *site) fillLastHour() {
	var counts []any
	for n := range s.types {
		counts = append(counts, "completed/"+tasks.Queue(s.servedType(n)), 90, "failed/"+tasks.Queue(s.servedType(n)), 4)
	}
	for ago := range int64(60) {
		require.NoError(s.b, s.meter.redis.HSet(s.b.Context(), fmt.Sprint("jobgate:minute:", time.Now().Unix()/60-ago), counts...).Err())
	}
}

// middle selects the jobs of the backlog that are older than the one in its middle.
func (s *site) middle(statuses ...tasks.Status) tasks.Filter {
	job, err := s.store.Get(s.b.Context(), s.waiting[len(s.waiting)/2])
	require.NoError(s.b, err)
	return tasks.Filter{Type: new(backlogType), To: job.AddedAt, Statuses: statuses}
}

func (s *site) changeMany() {
	older := s.middle()
	control := audit.NewControl(s.store, slog.New(slog.DiscardHandler), "test")
	for _, bulk := range []audit.Bulk{audit.Aborting(nil), audit.Resetting(tasks.Changes{}), audit.Deleting()} {
		changed, _, err := control.Apply(s.b.Context(), bulk, older, "", tasks.MaxPageSize)
		require.NoError(s.b, err)
		require.NotZero(s.b, changed)
	}
	s.waiting = slices.Delete(s.waiting, len(s.waiting)/2-tasks.MaxPageSize, len(s.waiting)/2+1)
}

// retryMany makes jobs fail that belong in mid-queue, as when older ones were reset meanwhile.
func (s *site) retryMany() {
	const count = 200
	ctx, direct := s.b.Context(), s.meter.redis
	pending, retry := "asynq:{backlog}:pending", "asynq:{backlog}:retry"
	due := time.Now().Add(5 * time.Second)
	for range count {
		id := s.takeWaiting(0.5)
		require.NoError(s.b, direct.LRem(ctx, pending, 1, id).Err())
		require.NoError(s.b, direct.RPush(ctx, pending, id).Err())
		s.runNext(backlogType, workerName(0), runs.Result{Outcome: tasks.RunFailed, RetryDelay: max(time.Until(due), time.Millisecond)})
	}
	s.until(func() bool { return direct.ZCard(ctx, retry).Val() == 0 })
}

func (s *site) adoptPlain(queue string) {
	const count = 2000
	ctx := s.b.Context()
	require.NoError(s.b, workers.Of(s.store).NameTypes(ctx, []string{backlogType}))
	client, indexed := asynq.NewClientFromRedisClient(s.meter.redis), s.meter.redis.HLen(ctx, "jobgate:ids").Val()
	for range count {
		_, err := client.Enqueue(asynq.NewTask(backlogType, []byte(metadata)), asynq.Queue(queue))
		require.NoError(s.b, err)
	}
	s.until(func() bool { return s.meter.redis.HLen(ctx, "jobgate:ids").Val() == indexed+count })
}

func (s *site) sweep() {
	id := s.takeWaiting(0.5)
	require.NoError(s.b, asynq.NewInspectorFromRedisClient(s.meter.redis).DeleteTask(tasks.Queue(backlogType), id))
	s.until(func() bool { return !s.meter.redis.HExists(s.b.Context(), "jobgate:ids", id).Val() })
}
