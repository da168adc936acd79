package testbed

import (
	"bufio"
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
)

// Redis is a redis-server that belongs to one test.
type Redis struct {
	Addr string
	URL  string

	t       testing.TB
	args    []string
	process *exec.Cmd
	exited  chan struct{}
}

// StartRedis starts a redis-server on a private port, with extra arguments
// such as "--appendonly", "no". It stops when the test ends. A test's server has an
// append-only file, as jobgate demands. A benchmark's keeps nothing on disk.
func StartRedis(t testing.TB, args ...string) *Redis {
	t.Helper()
	config := "save \"\"\n"
	if _, isBenchmark := t.(*testing.B); !isBenchmark {
		config += "appendonly yes\n"
	}
	return startRedis(t, config, args...)
}

// startRedis keeps config in a file, where the server and Sentinel can rewrite it.
func startRedis(t testing.TB, config string, args ...string) *Redis {
	t.Helper()
	addr, dir := FreeAddr(t), t.TempDir()
	host, port, _ := net.SplitHostPort(addr)
	file := filepath.Join(dir, "redis.conf")
	require.NoError(t, os.WriteFile(file, []byte(config), 0o600))
	r := &Redis{Addr: addr, URL: "redis://" + addr, t: t}
	r.args = append([]string{file, "--bind", host, "--port", port, "--dir", dir}, args...)
	r.Start()
	t.Cleanup(r.Kill)
	return r
}

// Start starts a killed server again, on the same port and folder.
func (r *Redis) Start() {
	r.t.Helper()
	process, started, exited := exec.Command(Program(r.t, "redis-server"), r.args...), make(chan error), make(chan struct{})
	process.SysProcAttr = withItsThread
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(exited)
		started <- process.Start()
		_ = process.Wait()
	}()
	require.NoError(r.t, <-started)
	r.process, r.exited = process, exited
	Until(r.t, "redis-server answers", r.answers)
}

// Kill ends the server at once, as a crash would.
func (r *Redis) Kill() {
	_ = r.process.Process.Kill()
	<-r.exited
}

// Freeze stops the server in its tracks, with its connections open, until Thaw.
func (r *Redis) Freeze() {
	r.t.Helper()
	r.signal("STOP")
}

// Thaw lets a frozen server go on.
func (r *Redis) Thaw() {
	r.t.Helper()
	r.signal("CONT")
}

// signal goes through kill(1), since this package is also built for Windows, which has neither signal.
func (r *Redis) signal(name string) {
	r.t.Helper()
	require.NoError(r.t, exec.Command(Program(r.t, "kill"), "-s", name, strconv.Itoa(r.PID())).Run())
}

// Do sends one command, such as "SCRIPT", "FLUSH", and returns its reply.
func (r *Redis) Do(args ...any) any {
	r.t.Helper()
	reply, err := r.try(args...).Result()
	require.NoError(r.t, err, "%v", args)
	return reply
}

func (r *Redis) try(args ...any) *redis.Cmd {
	client := redis.NewClient(&redis.Options{Addr: r.Addr, Protocol: 2, DisableIdentity: true, DialerRetries: 1, MaxRetries: -1, ReadTimeout: Timeout})
	defer client.Close()
	return client.Do(context.Background(), args...)
}

// PID is the server's process id.
func (r *Redis) PID() int { return r.process.Process.Pid }

func (r *Redis) answers() bool {
	conn, err := net.Dial("tcp", r.Addr)
	if err != nil {
		return false
	}
	defer conn.Close()
	_, _ = conn.Write([]byte("PING\r\n"))
	line, _ := bufio.NewReader(conn).ReadString('\n')
	return line != "" && !strings.HasPrefix(line, "-LOADING")
}
