//go:build unix

package process_test

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/workerd/job"
)

func init() {
	dial := func() net.Conn { return must(net.Dial("unix", os.Getenv(job.EnvChannel))) }
	steps["dial"] = func(line string) { must(fmt.Fprintln(dial(), line)) }
	steps["dial-long"] = func(letter string) { must(fmt.Fprintln(dial(), strings.Repeat(letter, 1<<20))) }
	steps["dial-hear"] = func(size string) { must(io.CopyN(os.Stdout, dial(), int64(number(size)))) }
	steps["setenv"] = func(variable string) {
		name, value, _ := strings.Cut(variable, "=")
		check(os.Setenv(name, value))
	}
	steps["bind"] = func(name string) {
		must(net.Listen("unix", filepath.Join(os.TempDir(), name)))
		fmt.Println(must(filepath.EvalSymlinks(os.TempDir())))
	}
}

func TestAnUnusedTempFolderServesTheNextJob(t *testing.T) {
	t.Parallel()
	supervisor := supervise(t)
	first := startIn(t, supervisor, acting("env TMPDIR", "hang"))
	folder := must(os.Open(first.line())) // so that its number is not given out again
	defer folder.Close()
	first.Close()
	next := must(os.Stat(startIn(t, supervisor, acting("env TMPDIR", "hang")).line()))
	assert.True(t, os.SameFile(must(folder.Stat()), next))
	assert.Equal(t, os.FileMode(0o700), next.Mode().Perm())
}

func TestAJobThatTampersWithItsFolderHarmsNoOther(t *testing.T) {
	needTools(t, "rm", "rmdir", "chmod", "ln")
	t.Parallel()
	supervisor, outside := supervise(t), stage(t.TempDir(), "kept")
	for _, script := range []string{
		`rmdir "$TMPDIR"`, `chmod 777 "$TMPDIR"`, `rm "$JOB_CHANNEL"`, `rm -r "${TMPDIR%/*/*}"`,
		`ln -s '` + outside + `' "$TMPDIR"`, `rmdir "$TMPDIR"; ln -s '` + outside + `' "$TMPDIR"`,
	} {
		tamperer := startIn(t, supervisor, shell(t, `case $TMPDIR in */jobgate.*/*/tmp) `+script+`;; *) exit 1; esac`))
		require.Zero(t, tamperer.exit().Code, script)
		tamperer.Close()

		next := startIn(t, supervisor, acting("dial here", "env TMPDIR", "hang"))
		assert.Equal(t, os.ModeDir|0o700, must(os.Lstat(next.line())).Mode()&^os.ModeSetgid, script)
		assert.Equal(t, "here", follow(t, next.Reports).line())
		next.Close()
		assert.Len(t, must(os.ReadDir(outside)), 1)
	}
}

func TestTheGuardianRemovesTempFolders(t *testing.T) {
	t.Parallel()
	temp := t.TempDir()
	daemon, said := startActor(t, "setenv TMPDIR="+temp, "supervise litter,hang", "hang")
	said.line()
	require.NotEmpty(t, must(os.ReadDir(temp)))
	guardian := guardianOf(t, daemon, 0)
	require.NoError(t, daemon.Process.Kill())
	awaitGone(t, guardian)
	assert.Empty(t, must(os.ReadDir(temp)))
}

func TestSocketsFitInTheTempFolderUnderALongTMPDIR(t *testing.T) {
	t.Parallel()
	long := filepath.Join(must(filepath.EvalSymlinks(t.TempDir())), strings.Repeat("x", 120))
	require.NoError(t, os.Mkdir(long, 0o700))
	_, said := startActor(t, "setenv TMPDIR="+long, "supervise dial here,bind "+strings.Repeat("s", 45)+",hang", "hang")
	assert.Contains(t, said.line(), long)
}

func TestTheDataFolderServesWhenTheTempFolderCannotBeWritten(t *testing.T) {
	t.Parallel()
	dataDir := must(filepath.EvalSymlinks(t.TempDir()))
	_, said := startActor(t, "setenv TMPDIR="+self, "data "+dataDir, "supervise dial here,bind socket,hang", "hang")
	assert.Contains(t, said.line(), dataDir)
}

// Nobody reads until the clients are gone, so all their lines are waiting at once.
func TestLinesOfBriefConnectionsAllComeInOrder(t *testing.T) {
	t.Parallel()
	script, want := []string{"report first"}, "first\n"
	for i := range 20 {
		script, want = append(script, fmt.Sprint("run dial ", i)), want+fmt.Sprintln(i)
	}
	r := start(t, append(script, "dial last")...)
	assert.Zero(t, r.exit().Code)
	assert.Equal(t, want+"last\n", follow(t, r.Reports).rest())
}

func TestLongLinesOfConnectionsAreNotMixed(t *testing.T) {
	t.Parallel()
	reports := follow(t, start(t, "fork dial-long a", "fork dial-long b", "dial-long c", "hang").Reports)
	for range 3 {
		line := reports.line()
		assert.Equal(t, 1<<20, strings.Count(line, line[:1]))
	}
}

func TestEveryConnectionHearsEveryLine(t *testing.T) {
	t.Parallel()
	r := start(t, "hear 1", "dial-hear 6", "dial-hear 11")
	require.NoError(t, r.Send([]byte("facts")))
	for range 3 {
		assert.Equal(t, "facts", r.line())
	}
	require.NoError(t, r.Send([]byte("stop")))
	assert.Equal(t, "stop\n", r.rest())
}

func TestAJobsDaemonCanConnect(t *testing.T) {
	t.Parallel()
	r := start(t, "await", "run detach await;dial here;hang", "say orphaned", "hang")
	r.proceed()
	r.line()
	r.proceed()
	assert.Equal(t, "here", follow(t, r.Reports).line())
}
