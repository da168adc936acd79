//go:build linux

package scale

import (
	"context"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks/lua"
)

// meter reads Redis's own figures. As a hook, it can also charge each command with
// the CPU time that Redis spent on it, which unlike SLOWLOG holds on a busy machine.
type meter struct {
	t       testing.TB
	redis   *redis.Client
	scripts map[string]string // names by SHA

	on      atomic.Bool
	mu      sync.Mutex // held through a command, so that no other shares its time
	longest map[string]time.Duration
}

func newMeter(t testing.TB, addr string) *meter {
	m := &meter{t: t, scripts: map[string]string{}, longest: map[string]time.Duration{}}
	m.redis = redis.NewClient(&redis.Options{Addr: addr, ReadTimeout: time.Minute})
	t.Cleanup(func() { m.redis.Close() })
	root := os.DirFS(testbed.Source(t, "tasks"))
	require.NoError(t, fs.WalkDir(root, ".", func(path string, file fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".lua") || strings.HasPrefix(path, "lua/") {
			return err
		}
		source, err := fs.ReadFile(root, path)
		m.scripts[redis.NewScript(lua.Link(string(source)).Text).Hash()] = file.Name()
		return err
	}))
	return m
}

// info adds up fields of a section of INFO.
func (m *meter) info(section string, fields ...string) (sum float64) {
	for _, values := range m.redis.InfoMap(context.Background(), section).Val() {
		for _, field := range fields {
			value, _ := strconv.ParseFloat(values[field], 64)
			sum += value
		}
	}
	return sum
}

func (m *meter) cpu() time.Duration {
	return time.Duration(m.info("cpu", "used_cpu_sys", "used_cpu_user") * float64(time.Second))
}

// commands counts those inside scripts too.
func (m *meter) commands() float64 { return m.info("stats", "total_commands_processed") }

// name takes the first words of a command.
func (m *meter) name(command, first string) string {
	switch command = strings.ToUpper(command); command {
	case "EVAL":
		first = redis.NewScript(first).Hash()
	case "EVALSHA":
	default:
		return command
	}
	if script, ours := m.scripts[first]; ours {
		return script
	}
	return "script from elsewhere"
}

func (m *meter) DialHook(next redis.DialHook) redis.DialHook { return next }

func (m *meter) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (m *meter) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, command redis.Cmder) error {
		// A new connection's greeting comes through here too, within another command.
		if !m.on.Load() || !strings.HasPrefix(command.Name(), "eval") {
			return next(ctx, command)
		}
		m.mu.Lock()
		defer m.mu.Unlock()
		before := m.cpu()
		err := next(ctx, command)
		script, _ := command.Args()[1].(string)
		name := m.name(command.Name(), script)
		m.longest[name] = max(m.longest[name], m.cpu()-before)
		return err
	}
}

// holds returns the longest that each script held Redis during some work: in CPU
// time, and by the clock as SLOWLOG has it.
func (m *meter) holds(work func()) (cpu, clock map[string]time.Duration) {
	ctx := context.Background()
	require.NoError(m.t, m.redis.Do(ctx, "SLOWLOG", "RESET").Err())
	m.on.Store(true)
	work()
	m.on.Store(false)
	m.mu.Lock()
	defer m.mu.Unlock()
	cpu, clock, m.longest = m.longest, map[string]time.Duration{}, map[string]time.Duration{}
	entries, err := m.redis.SlowLogGet(ctx, -1).Result()
	require.NoError(m.t, err)
	for _, entry := range entries {
		name := m.name(entry.Args[0], entry.Args[min(1, len(entry.Args)-1)])
		clock[name] = max(clock[name], entry.Duration)
	}
	return cpu, clock
}
