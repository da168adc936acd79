package process_test

import (
	"bufio"
	"io"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/workerd/process"
)

func TestMain(m *testing.M) {
	process.Init()
	if len(os.Args) > 1 && os.Args[1] == "act" {
		act(os.Args[2:])
	}
	goleak.VerifyTestMain(m)
}

func supervise(t testing.TB) *process.Supervisor {
	t.Helper()
	return superviseIn(t, "")
}

// running is a process whose stdout a test follows line by line.
type running struct {
	*process.Process
	*transcript
}

func startIn(t *testing.T, supervisor *process.Supervisor, spec process.Spec) running {
	t.Helper()
	p, err := supervisor.Start(spec)
	require.NoError(t, err)
	t.Cleanup(p.Close)
	return running{p, follow(t, p.Stdout)}
}

func start(t *testing.T, script ...string) running {
	t.Helper()
	return startIn(t, supervise(t), acting(script...))
}

func (r running) exit() process.Exit {
	r.t.Helper()
	return within(r.t, r.Exit)
}

func (r running) proceed() {
	r.t.Helper()
	_, err := r.Stdin().Write([]byte("."))
	require.NoError(r.t, err)
}

type transcript struct {
	t     *testing.T
	lines *bufio.Reader
}

func follow(t *testing.T, stream io.Reader) *transcript {
	return &transcript{t, bufio.NewReader(stream)}
}

func (s *transcript) line() string {
	s.t.Helper()
	var line string
	require.NoError(s.t, within(s.t, func() (err error) {
		line, err = s.lines.ReadString('\n')
		return err
	}))
	return strings.TrimRight(line, "\r\n")
}

// pid reads the id of a process that is alive.
func (s *transcript) pid() int {
	s.t.Helper()
	pid, err := strconv.Atoi(s.line())
	require.NoError(s.t, err)
	require.True(s.t, exists(pid))
	return pid
}

func (s *transcript) rest() string {
	s.t.Helper()
	var text []byte
	require.NoError(s.t, within(s.t, func() (err error) {
		text, err = io.ReadAll(s.lines)
		return err
	}))
	return string(text)
}

func within[T any](t *testing.T, wait func() T) T {
	t.Helper()
	result := make(chan T, 1)
	go func() { result <- wait() }()
	select {
	case value := <-result:
		return value
	case <-time.After(testbed.Timeout):
		t.Fatal("waited in vain")
		panic("unreachable")
	}
}
