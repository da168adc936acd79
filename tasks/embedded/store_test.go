package embedded_test

import (
	"context"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	bolt "go.etcd.io/bbolt"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/embedded"
)

func TestSecondProcessIsLockedOutUntilTheFirstDies(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	first := startChild(t, dir)

	_, err := embedded.Open(dir, quiet)
	require.ErrorIs(t, err, embedded.ErrInUse)
	require.ErrorContains(t, err, dir)
	connect(t, first.url).do("SET", "still", "serving")

	first.kill()
	require.Equal(t, "serving", connect(t, open(t, dir).URL()).do("GET", "still"))
}

func TestURLIsFoundOnlyWhileAProcessHasTheStore(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "data")
	requireNotRunning := func() {
		t.Helper()
		_, err := embedded.FindURL(dir)
		require.ErrorIs(t, err, embedded.ErrNotRunning)
	}
	requireFound := func(want string) {
		t.Helper()
		url, err := embedded.FindURL(dir)
		require.NoError(t, err)
		require.Equal(t, want, url)
	}
	requireNotRunning()
	require.NoDirExists(t, dir)

	process := startChild(t, dir)
	require.Regexp(t, `^redis://:\w{26,}@127\.0\.0\.1:\d+$`, process.url)
	requireFound(process.url)
	process.kill()
	requireNotRunning()

	store := open(t, dir)
	requireFound(store.URL())
	require.NoError(t, store.Close())
	requireNotRunning()
}

// The tests that count on a port staying free are not parallel.
func TestClientOutlivesARestart(t *testing.T) {
	dir := t.TempDir()
	process := startChild(t, dir)
	c := connect(t, process.url)
	c.do("SET", "key", "value")
	process.kill()

	require.Equal(t, process.url, open(t, dir).URL())
	testbed.Until(t, "the client has reconnected", func() bool { return c.Get(t.Context(), "key").Val() == "value" })
}

func TestTakenPortMeansANewPortAndPassword(t *testing.T) {
	dir := t.TempDir()
	store := open(t, dir)
	before := connect(t, store.URL()).Options()
	require.NoError(t, store.Close())
	squatter, err := net.Listen("tcp", before.Addr)
	require.NoError(t, err)
	defer squatter.Close()

	after := connect(t, open(t, dir).URL())
	after.do("PING")
	require.NotEqual(t, before.Addr, after.Options().Addr)
	require.NotEqual(t, before.Password, after.Options().Password)
}

func TestClientSendsNothingToAnotherProgramOnTheStoresPort(t *testing.T) {
	dir := t.TempDir()
	store := open(t, dir)
	jobs, err := tasks.Open(t.Context(), store.URL(), tasks.DefaultLimits, tasks.WithDialer(embedded.Dialer(dir)))
	require.NoError(t, err)
	defer jobs.Close()
	require.NoError(t, store.Close())
	other, err := net.Listen("tcp", jobs.Redis().Options().Addr)
	require.NoError(t, err)
	defer other.Close()

	require.ErrorIs(t, jobs.Ping(t.Context()), embedded.ErrNotRunning)
	conn, err := other.Accept()
	require.NoError(t, err)
	defer conn.Close()
	heard, err := io.ReadAll(conn)
	require.NoError(t, err)
	require.Empty(t, heard)

	open(t, dir)
	require.ErrorContains(t, jobs.Ping(t.Context()), "has moved to another port")
}

func TestCorruptURLFileIsReplaced(t *testing.T) {
	t.Parallel()
	for _, content := range []string{"", "\x00\x00", "redis://:@127.0.0.1:20001", "redis://:AAAAAAAAAAAAAAAAAAAAAAAAAA@127.0.0.1"} {
		dir := t.TempDir()
		require.NoError(t, open(t, dir).Close())
		require.NoError(t, os.WriteFile(filepath.Join(dir, "store", "url"), []byte(content), 0o600))
		require.Regexp(t, `^redis://:\w{26,}@127\.0\.0\.1:\d+$`, open(t, dir).URL())
	}
}

func TestFilesArePrivate(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no file modes")
	}
	dir := filepath.Join(t.TempDir(), "data")
	require.NoError(t, open(t, dir).Close())
	require.NoError(t, os.Chmod(filepath.Join(dir, "store"), 0o755))
	open(t, dir)

	var names []string
	require.NoError(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		require.NoError(t, err)
		require.Zero(t, info.Mode().Perm()&0o077, path)
		names = append(names, info.Name())
		return nil
	}))
	require.Equal(t, []string{"data", "store", "data.db", "lock", "url"}, names)
}

func TestNewerFormatIsRefusedAndLeftAlone(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	require.NoError(t, open(t, dir).Close())
	db, err := bolt.Open(dataFile(dir), 0, nil)
	require.NoError(t, err)
	require.NoError(t, db.Update(func(tx *bolt.Tx) error { return tx.Bucket([]byte("about")).Put([]byte("format"), []byte("2")) }))
	require.NoError(t, db.Close())
	before := readFile(t, dataFile(dir))

	_, err = embedded.Open(dir, quiet)
	require.ErrorContains(t, err, "it is in format 2, and this jobgate reads up to format 1: upgrade jobgate")
	require.Equal(t, before, readFile(t, dataFile(dir)))
	_, err = embedded.FindURL(dir)
	require.ErrorIs(t, err, embedded.ErrNotRunning)
}

func TestCloseEndsEveryKindOfConnection(t *testing.T) {
	t.Parallel()
	store := open(t, t.TempDir())
	anonymous, idle, waiter, subscriber := dial(t, store.URL()), logIn(t, store.URL()), logIn(t, store.URL()), logIn(t, store.URL())
	waiter.send("PING", "BLMOVE list list RIGHT RIGHT 0")
	waiter.expect("+PONG")
	subscriber.send("SUBSCRIBE news")
	subscriber.expect("*3")

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	require.NoError(t, store.Run(ended))
	idle.send("PING")
	idle.expect("+PONG")

	require.NoError(t, store.Close())
	require.NoError(t, store.Close())
	require.NoError(t, store.Run(t.Context()))
	for _, w := range []wire{anonymous, idle, waiter, subscriber} {
		w.expectHangUp()
	}
}
