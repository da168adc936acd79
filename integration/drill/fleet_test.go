//go:build linux

package drill

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
)

const (
	lease = 2 * time.Second
	// probeEvery is how closely a worker's silences are known.
	probeEvery = lease / 20

	mostOfType, mostOnMachine, mostLicensed, mostAttempts = 4, 5, 3, 3
	// uncapped has no workerd.max_jobs, so its runs can claim the next job as they finish.
	uncapped = "direct2"
)

// fleet is the store, two gateways, two workers on Redis, and a worker on each gateway.
type fleet struct {
	t                 *testing.T
	store             *store
	gateways, workers []*member
	diary             string

	mu sync.Mutex
	// seen gathers the evidence about workers and the store.
	seen evidence
}

// member is a node that is started again whenever it has ended, as under systemd.
type member struct {
	*testbed.Node
	fleet *fleet
	name  string
	link  link
	// behind is the worker that depends on this link: itself, or a gateway's.
	behind *member

	// busy is held during a fault, and guards the node.
	busy              sync.Mutex
	launched, retired bool
}

func newDiary(t *testing.T) string {
	file := filepath.Join(t.TempDir(), "diary")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	return file
}

// handlers returns the setting that runs the actor for some job types.
func handlers(t *testing.T, diary, worker string, jobTypes ...string) string {
	actor, list := testbed.Build(t, "integration/drill/internal/actor"), ""
	for _, jobType := range jobTypes {
		list += fmt.Sprintf("{type: %q, command: [%q, %q, %s], env: [GOMAXPROCS=1]}, ", jobType, actor, diary, worker)
	}
	return "handlers: [" + list + "]"
}

func machineCap(worker string) int {
	if worker == uncapped {
		return 0
	}
	return mostOnMachine
}

func newFleet(t *testing.T, s setUp, program string) *fleet {
	f := &fleet{t: t, store: s.start(t), diary: newDiary(t), seen: evidence{
		lease: lease, silences: map[string][]span{}, deaths: map[string][]span{}, stops: map[string][]span{},
	}}
	join := func(role, name string, l link, config string) *member {
		m := &member{Node: testbed.NewNode(t, role, "log: {level: error}\n"+config), fleet: f, name: name, link: l}
		m.Program, m.behind = program, m
		return m
	}
	onRedis := func() (link, string) {
		l, url := f.store.newLink(t)
		return l, fmt.Sprintf("redis: {url: %q, replicas: %d, accept_data_loss: true}\n", url, s.replicas)
	}
	addWorker := func(name string, l link, config, gateway string) *member {
		m := join("workerd", name, l, config+fmt.Sprintf("workerd: {name: %s, gateway_url: %q, lease: %s, cancel_grace: %s, max_jobs: %d, %s}",
			name, gateway, lease, lease/4, machineCap(name), handlers(t, f.diary, name, "*")))
		m.Env = append(m.Env, "JOBGATE_WORKERD_LISTEN="+m.Addr)
		f.workers = append(f.workers, m)
		return m
	}
	for _, n := range []string{"1", "2"} {
		l, config := onRedis()
		gateway := join("gateway", "gateway"+n, l, config+fmt.Sprintf(`gateway: {worker_service: {allow: [127.0.0.1]}}
workerd: {lease: %s}
workers: [{name: '*', job_types: [{name: Plain, %[2]s}, {name: Licensed, %[2]s, fleet_max_jobs: %d}]}]`,
			lease, fmt.Sprintf("max_number_of_jobs: %d, attempts: %d", mostOfType, mostAttempts), mostLicensed))
		f.gateways = append(f.gateways, gateway)

		l, config = onRedis()
		addWorker("direct"+n, l, config, "")
		toGateway := testbed.StartProxy(t, gateway.Addr)
		gateway.behind = addWorker("remote"+n, link{toGateway}, "", "http://"+toGateway.Addr)
	}
	return f
}

func (f *fleet) members() []*member { return slices.Concat(f.gateways, f.workers) }

func (m *member) note(spans map[string][]span, from time.Time) {
	m.fleet.mu.Lock()
	defer m.fleet.mu.Unlock()
	spans[m.name] = append(spans[m.name], span{from, time.Now()})
}

// revive launches the node unless it runs. One that starts during a fault may exit at once.
func (m *member) revive() {
	if m.Running() || m.retired {
		return
	}
	if m.launched {
		m.note(m.fleet.seen.deaths, time.Now())
		assert.NotContains(m.fleet.t, m.Log(), "\ngoroutine ", "%s crashed", m.name)
	}
	m.launched = true
	m.Launch()
}

func (m *member) awaitReady() {
	m.revive() // the first launch waits for a build
	await(m.fleet.t, m.name+" is ready", func() bool {
		m.revive()
		return testbed.Ready(m.URL)
	})
}

func (m *member) keepAlive(ctx context.Context) {
	for ; ctx.Err() == nil; time.Sleep(probeEvery) {
		if m.busy.TryLock() {
			m.revive()
			m.busy.Unlock()
		}
	}
}

// probe measures a worker's silences by asking it to reach the store. So a machine
// that is too busy to keep leases counts as one more fault.
func (m *member) probe(ctx context.Context) {
	heard := time.Now()
	for ; ctx.Err() == nil; time.Sleep(probeEvery) {
		if testbed.Ready(m.URL) {
			if time.Since(heard) > 2*probeEvery {
				m.note(m.fleet.seen.silences, heard)
			}
			heard = time.Now()
		}
	}
	m.note(m.fleet.seen.silences, heard)
}

func (m *member) end(signal syscall.Signal) {
	began := time.Now()
	m.TrySignal(signal)
	m.Wait()
	m.note(m.fleet.seen.deaths, began)
	if signal == syscall.SIGTERM {
		m.note(m.fleet.seen.stops, began)
	}
}

func (m *member) retire() {
	m.busy.Lock()
	defer m.busy.Unlock()
	m.retired = true
	m.end(syscall.SIGTERM)
}

// survivors returns the live processes whose command line holds a text.
func survivors(text string) (found []string) {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		if command, _ := os.ReadFile(file); strings.Contains(string(command), text) {
			found = append(found, file+": "+strings.ReplaceAll(string(command), "\x00", " "))
		}
	}
	return found
}

// soon reports whether a condition came about. It allows for other faults that are in the way.
func soon(condition func() bool) bool { return testbed.Within(2*testbed.Timeout, condition) }

func await(t *testing.T, what string, condition func() bool) {
	t.Helper()
	require.True(t, soon(condition), "waited in vain until %s", what)
}
