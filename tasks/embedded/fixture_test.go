package embedded_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	bolt "go.etcd.io/bbolt"
	"go.uber.org/goleak"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks/embedded"
)

// childDir makes the test binary serve a store until its stdin closes.
const childDir = "EMBEDDED_TEST_DIR"

var quiet = slog.New(slog.DiscardHandler)

type noRedisLog struct{}

func (noRedisLog) Printf(context.Context, string, ...any) {}

func TestMain(m *testing.M) {
	if dir := os.Getenv(childDir); dir != "" {
		store, err := embedded.Open(dir, quiet)
		if err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		fmt.Println(store.URL())
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	redis.SetLogger(noRedisLog{})
	goleak.VerifyTestMain(m)
}

// child is a store in a process of its own.
type child struct {
	*exec.Cmd
	url string
}

func startChild(t *testing.T, dir string) child {
	t.Helper()
	process := exec.Command(os.Args[0])
	process.Env, process.Stderr = append(os.Environ(), childDir+"="+dir), os.Stderr
	_, err := process.StdinPipe()
	require.NoError(t, err)
	stdout, err := process.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, process.Start())
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	c := child{process, strings.TrimSpace(line)}
	t.Cleanup(c.kill)
	require.True(t, strings.HasPrefix(line, "redis://"), line)
	return c
}

func (c child) kill() {
	_ = c.Process.Kill()
	_ = c.Wait()
}

func open(t testing.TB, dir string) *embedded.Store {
	t.Helper()
	store, err := embedded.Open(dir, quiet)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, store.Close()) })
	return store
}

func dataFile(dir string) string { return filepath.Join(dir, "store", "data.db") }

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return content
}

// commits counts the commits in a closed store's file.
func commits(t testing.TB, dir string) (count int) {
	t.Helper()
	db, err := bolt.Open(dataFile(dir), 0, &bolt.Options{ReadOnly: true})
	require.NoError(t, err)
	defer db.Close()
	require.NoError(t, db.View(func(tx *bolt.Tx) error {
		count = tx.ID()
		return nil
	}))
	return count
}

// client never sends a command twice.
type client struct {
	*redis.Client
	t testing.TB
}

func connect(t testing.TB, url string) client {
	t.Helper()
	options, err := redis.ParseURL(url)
	require.NoError(t, err)
	options.Protocol, options.MaxRetries, options.DialerRetries = 2, -1, 1
	options.ReadTimeout, options.WriteTimeout, options.PoolSize = testbed.Timeout, testbed.Timeout, 64
	c := client{redis.NewClient(options), t}
	t.Cleanup(func() { c.Close() })
	return c
}

// do returns the reply to a command that must not fail.
func (c client) do(args ...any) any {
	c.t.Helper()
	reply, err := c.Do(c.t.Context(), args...).Result()
	if !errors.Is(err, redis.Nil) {
		require.NoError(c.t, err, "%.100v", args)
	}
	return reply
}

func (c client) try(args ...any) error { return c.Do(c.t.Context(), args...).Err() }

// dump returns every key with its kind, deadline and contents.
func (c client) dump() map[string]string {
	c.t.Helper()
	ctx, state := c.t.Context(), map[string]string{}
	for _, name := range c.do("KEYS", "*").([]any) {
		key := name.(string)
		var contents any
		var err error
		kind := c.do("TYPE", key)
		switch kind {
		case "string":
			contents = c.do("GET", key)
		case "hash":
			contents, err = c.HGetAll(ctx, key).Result()
		case "list":
			contents = c.do("LRANGE", key, 0, -1)
		case "set":
			contents, err = c.SMembers(ctx, key).Result()
			slices.Sort(contents.([]string))
		case "zset":
			contents, err = c.ZRangeWithScores(ctx, key, 0, -1).Result()
		case "stream":
			contents = c.do("XRANGE", key, "-", "+")
		}
		require.NoError(c.t, err)
		state[key] = fmt.Sprintf("%s until %d: %#v", kind, c.do("PEXPIRETIME", key), contents)
	}
	return state
}

// wire is a bare connection, for what a client library hides or would not send.
type wire struct {
	net.Conn
	t     *testing.T
	input *bufio.Reader
}

func dial(t *testing.T, url string) wire {
	t.Helper()
	_, address, _ := strings.Cut(url, "@")
	conn, err := net.Dial("tcp", address)
	require.NoError(t, err)
	require.NoError(t, conn.SetDeadline(time.Now().Add(testbed.Timeout)))
	t.Cleanup(func() { conn.Close() })
	return wire{conn, t, bufio.NewReader(conn)}
}

func logIn(t *testing.T, url string) wire {
	t.Helper()
	options, err := redis.ParseURL(url)
	require.NoError(t, err)
	w := dial(t, url)
	w.send("AUTH " + options.Password)
	w.expect("+OK")
	return w
}

// send writes commands in one piece, each given as words.
func (w wire) send(commands ...string) {
	w.t.Helper()
	var encoded []byte
	for _, command := range commands {
		words := strings.Fields(command)
		encoded = fmt.Appendf(encoded, "*%d\r\n", len(words))
		for _, word := range words {
			encoded = fmt.Appendf(encoded, "$%d\r\n%s\r\n", len(word), word)
		}
	}
	_, err := w.Write(encoded)
	require.NoError(w.t, err)
}

// expect reads a line for each of the given beginnings.
func (w wire) expect(beginnings ...string) {
	w.t.Helper()
	for _, beginning := range beginnings {
		line, err := w.input.ReadString('\n')
		require.NoError(w.t, err)
		require.True(w.t, strings.HasPrefix(line, beginning), "want %q, got %q", beginning, line)
	}
}

func (w wire) expectHangUp() {
	w.t.Helper()
	_, err := io.Copy(io.Discard, w.input)
	require.NotErrorIs(w.t, err, os.ErrDeadlineExceeded)
}

func (c client) connections() int {
	_, rest, _ := strings.Cut(c.do("INFO").(string), "connected_clients:")
	count, err := strconv.Atoi(strings.TrimSpace(rest))
	require.NoError(c.t, err)
	return count
}
