//go:build unix

package integration

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/workers"
)

func tableID(n int) string { return fmt.Sprintf("6f9619ff-8b86-d011-b42d-%012x", n) }

func tableRow(n int, status string, attempts int, jobType, metadata string) string {
	return fmt.Sprintf(`%s,%s,Old1,%d,0,2024-03-05 10:00:00.000,NULL,2024-03-05 09:00:05.000,NULL,NULL,0,NULL,0,NULL,"Müller","%s",NULL,"%s"`+"\r\n",
		strings.ToUpper(tableID(n)), status, attempts, strings.ReplaceAll(metadata, `"`, `""`), jobType)
}

// idleOperator has a node's folder and settings, and has not started it.
func idleOperator(t *testing.T, config string) operator {
	return operator{Node: testbed.NewNode(t, "serve", config), t: t}
}

func TestImportLeavesUnfinishedRowsUntilTheyAreTakenOver(t *testing.T) {
	t.Parallel()
	o := startOperator(t, startRedis(t)+shellWorker)
	o.WriteFile("jobs.csv", tableRow(1, "Completed", 1, "Sh", "<a b=\"c\">\r\n</a>")+tableRow(2, "Failed", 2, "Sh", "exit 1")+
		tableRow(3, "Failed", 1, "SH", "true")+tableRow(4, "Started", 1, "Sh", "true")+tableRow(5, "New", 0, "Echo", "")+tableRow(6, "New", 0, "", ""))
	o.fails(2, "--time-zone", "import", "jobs.csv")
	table := func(flags ...string) string {
		return o.ok(append([]string{"import", "jobs.csv", "--time-zone", "W. Europe Standard Time"}, flags...)...)
	}
	assert.Regexp(t, `^Would import 2 jobs from 6 rows.\n +4 skipped: unfinished`, table("--dry-run"))
	assert.Regexp(t, `^Would import 3 jobs`, table("--dry-run", "--attempts", "1"))
	assert.Regexp(t, `^Imported 2 jobs`, table())
	c := newClient(t, o.URL)
	assert.Equal(t, jobState{Status: tasks.Completed, Attempts: 1, Type: "Sh", Worker: "Old1", Metadata: "<a b=\"c\">\r\n</a>"}, c.get(tableID(1)))
	assert.Equal(t, tasks.NotFound, c.get(tableID(3)).Status)

	assert.Regexp(t, `3 taken over.*\n +2 skipped: here already\n +1 skipped: of other types`, table("--take-over", "--type", "sh", "--type", ""))
	assert.Equal(t, 2, c.awaitStatus(tableID(3), tasks.Completed).Attempts)
	assert.Equal(t, 1, c.awaitStatus(tableID(4), tasks.Completed).Attempts)
	o.ok("jobs", "delete", tableID(4))
	assert.Regexp(t, `^Imported 0 jobs.*\n +3 skipped: here already\n +1 skipped: deleted`, table("--take-over", "--type", "Sh"))

	o.ok("jobs", "delete", tableID(1))
	assert.Regexp(t, `^Imported 0 jobs`, table())
	assert.Regexp(t, `^Imported 1 job `, table("--restore-deleted", "--take-over", "--type", "Sh"), "only the finished row")
}

func TestImportLeavesTheTypesThatHaveNotMoved(t *testing.T) {
	t.Parallel()
	o := idleOperator(t, startRedis(t)+"legacy: {url: 'http://"+testbed.FreeAddr(t)+"', types: ['*'], except: [Ocr]}\n")
	o.WriteFile("jobs.csv", tableRow(1, "New", 0, "Ocr", "")+tableRow(2, "New", 0, "Convert", "")+tableRow(3, "Completed", 1, "", ""))
	assert.Regexp(t, `^Imported 1 job .*\n.*\n +2 skipped: of types that legacy.types`, o.ok("import", "jobs.csv", "--time-zone", "UTC", "--take-over"))
}

func TestATableLeavesMemoryForNewJobs(t *testing.T) {
	t.Parallel()
	const rows, full = 160, "past 75%"
	server := testbed.StartRedis(t, "--maxmemory", "16mb")
	o := startOperator(t, "redis: {url: '"+server.URL+"'}\n")
	var table strings.Builder
	for n := range rows {
		table.WriteString(tableRow(n, "Completed", 1, "Ocr", strings.Repeat("x", 80_000)))
	}
	o.WriteFile("jobs.csv", table.String())
	o.fails(1, full, "import", "jobs.csv", "--time-zone", "UTC", "--dry-run")
	assert.Regexp(t, `^Imported [1-9]`, o.fails(1, full, "import", "jobs.csv", "--time-zone", "UTC").stdout)
	newClient(t, o.URL).add("Ocr", strings.Repeat("x", 500_000))

	server.Do("CONFIG", "SET", "maxmemory", "15mb")
	first, _, _ := strings.Cut(table.String(), "\n")
	assert.Contains(t, o.piping(first).ok("import", "-", "--time-zone", "UTC"), "here already")
}

func TestImportReadsEncodingsAndListsRejectedRows(t *testing.T) {
	t.Parallel()
	o := idleOperator(t, startRedis(t))
	saved := func(as encoding.Encoding, text string) string {
		encoded, err := as.NewEncoder().String(text)
		require.NoError(t, err)
		return o.WriteFile("jobs.csv", encoded)
	}
	o.ok("import", saved(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), tableRow(1, "Aborted", 0, "Ocr", "")), "--time-zone", "UTC")
	o.ok("import", saved(unicode.UTF8BOM, tableRow(2, "Aborted", 0, "Ocr", "")), "--time-zone", "UTC")
	ansi := saved(charmap.Windows1252, tableRow(3, "Aborted", 0, "Ocr", ""))
	o.fails(2, "line 1: this is not UTF-8", "import", ansi, "--time-zone", "UTC")
	o.fails(2, "--encoding", "import", ansi, "--time-zone", "UTC", "--encoding", "ansi")
	o.ok("import", ansi, "--time-zone", "UTC", "--encoding", "windows-1252")
	mixed := o.piping(tableRow(4, "Aborted", 0, "Ocr", "two\nlines")+tableRow(5, "\x1b[2J", 0, "Ocr", "")).
		fails(6, `-:3: cStatus is "\x1b[2J"`, "import", "-", "--time-zone", "UTC")
	assert.Regexp(t, `Imported 1 job from 2 rows.\n +1 rejected`, mixed.stdout)
	assert.Equal(t, 4, strings.Count(o.ok("export", "-"), `"user_token":"Müller"`))
}

func TestAnExportMovesTheEmbeddedStoreToRedis(t *testing.T) {
	t.Parallel()
	old := startOperator(t, shellWorker)
	c := newClient(t, old.URL)
	done, waiting := c.add("Sh", "echo scanned"), c.add("Later", "=1+1")
	before := c.awaitStatus(done, tasks.Completed)
	assert.Regexp(t, `^\x{feff}cGuid,.*\n"`+waiting+`",New,.*"'=1\+1",,"Later"\r$`, old.ok("export", "-", "--format", "csv", "--from", "1h", "--status", "new"))
	assert.NotContains(t, old.ok("export", "-", "--to", "1h"), done)
	old.ok("workers", "pause", "A")
	assert.NotContains(t, old.ok("export", "-", "--type", "Sh"), "paused_machines")
	old.Stop()
	file := filepath.Join(old.Dir, "backup.jsonl")
	old.ok("export", file)

	moved := startOperator(t, startRedis(t))
	whole := readFile(t, file)
	moved.piping(whole[:strings.LastIndex(whole, `{"end"`)]).fails(1, "cut short", "import", "-", "--dry-run")
	assert.Empty(t, fromJSON[workers.Fleet](t, moved.ok("workers", "list", "--json")).Paused)
	moved.ok("import", file)
	assert.Equal(t, []string{"A"}, fromJSON[workers.Fleet](t, moved.ok("workers", "list", "--json")).Paused)
	assert.Equal(t, before, newClient(t, moved.URL).get(done))
	assert.Equal(t, tasks.New, newClient(t, moved.URL).get(waiting).Status)
	assert.Contains(t, moved.ok("jobs", "logs", done), "scanned")

	nowhere := idleOperator(t, "")
	nowhere.fails(4, "no embedded store", "export", file)
	assert.Equal(t, whole, readFile(t, file))
	nowhere.ok("import", file, "--dry-run")
	assert.NoDirExists(t, filepath.Join(nowhere.Dir, "data"))
}

func TestABackupKeepsTheDeletedRowsOfATableDeleted(t *testing.T) {
	t.Parallel()
	const rows = 1500 // more than a page of notes
	var table strings.Builder
	for n := range rows {
		table.WriteString(tableRow(n, "Completed", 1, "Ocr", ""))
	}
	old, moved := startOperator(t, startRedis(t)), idleOperator(t, "")
	old.piping(table.String()).ok("import", "-", "--time-zone", "UTC")
	old.ok("jobs", "delete", "--all", "--yes")
	moved.piping(old.ok("export", "-")).ok("import", "-")

	movedBack := idleOperator(t, startRedis(t))
	movedBack.piping(moved.ok("export", "-")).ok("import", "-")
	assert.Regexp(t, `^Imported 0 jobs.*\n +1500 skipped: deleted`, movedBack.piping(table.String()).ok("import", "-", "--time-zone", "UTC"))
}

func TestRetentionKeepsJobsUntilTheyAreOnDisk(t *testing.T) {
	t.Parallel()
	o := idleOperator(t, startRedis(t)+"retention: {days: 30, folder: old}\n")
	o.piping(tableRow(1, "Completed", 1, "Ocr", strings.Repeat("x", 100_000))).ok("import", "-", "--time-zone", "UTC")
	idleOperator(t, "retention: {folder: old}").fails(1, "retention.days is 0", "serve")
	// A limit on the size of files fails a write as a full disk does.
	limited := o.runProgram("sh", "-c", `(ulimit -f 64; exec "$0" gateway) 2>log & until grep -q "retention failed" log; do sleep 0.05; done; kill $!; wait`, testbed.Binary(t))
	require.Zero(t, limited.code)
	assert.Contains(t, readFile(t, filepath.Join(o.Dir, "log")), "file too large")
	assert.Contains(t, o.ok("export", "-"), `"id":"`+tableID(1))

	o.Start().AwaitLog("retention removed old jobs")
	c := newClient(t, o.URL)
	assert.Equal(t, tasks.NotFound, c.get(tableID(1)).Status)
	files, _ := filepath.Glob(filepath.Join(o.Dir, "old", "*"))
	require.Len(t, files, 1)
	o.ok("import", files[0])
	assert.Len(t, c.get(tableID(1)).Metadata, 100_000)
}

// peakMiB is the most memory that a process has had on Linux, rounded up, or 0 once it has ended.
func peakMiB(pid int) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes int
	_, _ = fmt.Sscan(peak, &kibibytes)
	return (kibibytes + 1023) >> 10
}

func TestImportAndExportKeepMemoryFlatAtSize(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("peak memory is read as Linux reports it")
	}
	peaks := func(rows int) (mebibytes []int) {
		o := idleOperator(t, startRedis(t))
		file, err := os.Create(filepath.Join(o.Dir, "jobs.csv"))
		require.NoError(t, err)
		table := bufio.NewWriter(file)
		for n := range rows {
			_, _ = table.WriteString(strings.Replace(tableRow(n, "Completed", 1, "Ocr", strings.Repeat("x", 300)), "00:00.000", fmt.Sprintf("%02d:%02d.000", n/60%60, n%60), 1))
		}
		require.NoError(t, table.Flush())
		require.NoError(t, file.Close())
		for _, step := range [][2]string{
			{"import jobs.csv --time-zone UTC", "Imported %d jobs"}, {"export all.jsonl", "Exported %d jobs"}, {"import all.jsonl", "%d skipped: here already"},
		} {
			command := exec.Command(testbed.Binary(t), strings.Fields(step[0])...)
			command.Dir = o.Dir
			var output strings.Builder
			command.Stdout, command.Stderr = &output, &output
			require.NoError(t, command.Start())
			// The peak that Wait reports is at least that of this test's own process.
			var peak int
			testbed.Within(time.Hour, func() bool {
				latest := peakMiB(command.Process.Pid)
				peak = max(peak, latest)
				return latest == 0
			})
			require.NoError(t, command.Wait(), "%s", &output)
			require.Contains(t, output.String(), fmt.Sprintf(step[1], rows))
			mebibytes = append(mebibytes, peak)
			t.Logf("%d rows, %s: %d MiB, %s of CPU", rows, step[0], mebibytes[len(mebibytes)-1], command.ProcessState.UserTime()+command.ProcessState.SystemTime())
		}
		return mebibytes
	}
	few, many := peaks(testbed.Size(1000, 50_000)), peaks(testbed.Size(3000, 1_000_000))
	for step := range few {
		assert.Less(t, many[step], 2*few[step])
	}
}
