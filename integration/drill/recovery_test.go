//go:build linux

package drill

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/drill/internal/diary"
	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
)

// site is a Redis and a gateway. At full size, they and their workers have the default settings.
type site struct {
	t       *testing.T
	redis   *testbed.Redis
	db      *tasks.Store
	gateway *testbed.Node
	diary   string
	lease   string // as a line under workerd
}

func newSite(t *testing.T, shortLease time.Duration) *site {
	s := &site{t: t, redis: testbed.StartRedis(t, fsyncAlways...), diary: newDiary(t)}
	s.lease = testbed.Size(fmt.Sprintf("lease: %s, ", shortLease), "")
	s.gateway = s.start("gateway",
		fmt.Sprintf("redis: {url: %q}\ngateway: {worker_service: {allow: [127.0.0.1]}}\nworkerd: {%s}", s.redis.URL, s.lease))
	var err error
	s.db, err = tasks.Open(t.Context(), s.redis.URL, tasks.DefaultLimits)
	require.NoError(t, err)
	t.Cleanup(func() { s.db.Close() })
	return s
}

func (s *site) start(role, config string) *testbed.Node {
	node := testbed.NewNode(s.t, role, config)
	node.Program = *program
	return node.Start()
}

func (s *site) startWorker(name string, remote bool, jobTypes ...string) *testbed.Node {
	way := ""
	if remote {
		way = fmt.Sprintf("gateway_url: %q, ", s.gateway.URL)
	}
	return s.start("workerd", fmt.Sprintf("redis: {url: %q}\nworkerd: {name: %s, %s%s%s}",
		s.redis.URL, name, way, s.lease, handlers(s.t, s.diary, name, jobTypes...)))
}

func (s *site) add(plan diary.Plan) (id string) {
	ids, err := s.db.Add(s.t.Context(), tasks.NewJob{Type: &plan.Type, Metadata: new(plan.String())})
	require.NoError(s.t, err)
	return ids[0]
}

func (s *site) awaitProcesses(count int) (processes []*diary.Process) {
	await(s.t, fmt.Sprint(count, " processes have started"), func() bool {
		processes, _ = diary.Read(s.diary)
		return len(processes) >= count
	})
	return processes
}

func (s *site) awaitEnd(id string) (ended *tasks.Job) {
	await(s.t, "the job has ended", func() bool {
		ended, _ = s.db.Get(s.t.Context(), id)
		return ended != nil && ended.Status.Final()
	})
	return ended
}

func TestADeadWorkersJobRunsAgainAtSize(t *testing.T) {
	t.Parallel()
	for _, remote := range []bool{false, true} {
		t.Run(fmt.Sprint("remote=", remote), func(t *testing.T) {
			t.Parallel()
			s := newSite(t, lease)
			doomed := s.startWorker("A", remote, diary.Plain)
			id := s.add(diary.Plan{Type: diary.Plain, Lasts: time.Hour})
			s.awaitProcesses(1)

			// Just after the claim is the worst time, with a whole lease to go.
			doomed.Kill()
			died := time.Now()
			s.startWorker("B", remote, diary.Plain)

			again := s.awaitProcesses(2)[1]
			t.Log("the job ran again after", again.Start.Sub(died).Round(100*time.Millisecond))
			assert.Equal(t, []any{"B", 2}, []any{again.Worker, again.Attempt})
			runs, err := s.db.Runs(t.Context(), id)
			require.NoError(t, err)
			assert.Equal(t, tasks.RunLost, runs[0].Outcome)
			// Timers make up this time, not work. The short form cannot count on a machine to keep them.
			assert.Less(t, again.Start.Sub(died), testbed.Size(2*testbed.Timeout, 20*time.Second))
		})
	}
}

func TestAJobRunsOnceThroughAnOutageAtSize(t *testing.T) {
	t.Parallel()
	// The lease is the time that a worker has to come back, even on a busy machine.
	const shortLease = 4 * time.Second
	outage := testbed.Size(shortLease+time.Second, 2*time.Minute)
	for name, fault := range map[string]struct{ begin, end func(*testbed.Redis) }{
		"killed": {(*testbed.Redis).Kill, (*testbed.Redis).Start},
		"frozen": {(*testbed.Redis).Freeze, (*testbed.Redis).Thaw},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, shortLease)
			// On each transport, one job ends during the outage and one outlasts the lease after it.
			var plans []diary.Plan
			for _, remote := range []bool{false, true} {
				ending, lasting := fmt.Sprint("ending-", remote), fmt.Sprint("lasting-", remote)
				s.startWorker(fmt.Sprint("remote-", remote), remote, ending, lasting)
				plans = append(plans, diary.Plan{Type: ending, Lasts: outage / 2},
					diary.Plan{Type: lasting, Lasts: outage + testbed.Size(shortLease*5/4, 25*time.Second)})
			}
			var ids []string
			for _, plan := range plans {
				ids = append(ids, s.add(plan))
			}
			s.awaitProcesses(len(ids))

			fault.begin(s.redis)
			time.Sleep(outage)
			fault.end(s.redis)

			for _, id := range ids {
				ended := s.awaitEnd(id)
				assert.Equal(t, []any{tasks.Completed, 1}, []any{ended.Status, ended.Attempts}, ended.TypeName())
			}
			assert.Len(t, s.awaitProcesses(0), len(ids))
		})
	}
}
