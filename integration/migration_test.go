//go:build unix

package integration

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/compat/clients/wcf"
	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/integration/testbed/oldserver"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/wsdl"
)

// ledgerWorker notes each run in a file, as "type id metadata".
const ledgerWorker = `workerd: {name: A, handlers: [{type: "*", command: [sh, -c, 'read -r run; echo "$JOB_TYPE $JOB_ID $run" >>ledger']}]}
workers: [{name: A, job_types: [{name: Ocr, max_number_of_jobs: 2}, {name: Convert, max_number_of_jobs: 2}]}]
`

// guideBlocks returns the code of one language in a page of the docs.
func guideBlocks(t *testing.T, page, language string) (blocks []string) {
	text := readFile(t, testbed.Source(t, "docs/"+page))
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(text, -1) {
		blocks = append(blocks, match[1])
	}
	require.NotEmpty(t, blocks)
	return blocks
}

// The guide's blocks of SQL and of legacy settings, in its order.
const (
	countQuery, viewQuery, closeQuery    = 0, 1, 2
	inFront, ocrMoved, allMoved, retired = 0, 1, 2, 3
)

// migration is a site that follows docs/migration.md, with that page's own settings and queries.
type migration struct {
	t       *testing.T
	old     *oldserver.Server
	new     operator
	clients *wcf.Host

	mu      sync.Mutex
	oldRuns string // as in a ledger
}

func newMigration(t *testing.T) *migration {
	m := &migration{t: t, old: oldserver.Start(t)}
	m.query(viewQuery)
	return m
}

func (m *migration) query(block int) [][]any {
	return m.old.SQL(guideBlocks(m.t, "migration.md", "sql")[block])
}

func (m *migration) unfinishedOcr() int { return int(m.query(countQuery)[0][0].(float64)) }

func (m *migration) saveTable() {
	query := strings.Split(guideBlocks(m.t, "migration.md", "bat")[0], `"`)[1]
	m.new.WriteFile("jobs.csv", m.old.BCP(query))
}

// imports are the arguments of the guide's dry run, its import and its take-over.
func (m *migration) imports() (commands [][]string) {
	for line := range strings.Lines(strings.Join(guideBlocks(m.t, "migration.md", "sh"), "")) {
		if strings.HasPrefix(line, "jobgate import jobs.csv") {
			commands = append(commands, strings.Fields(line)[1:])
		}
	}
	require.Len(m.t, commands, 3)
	return commands
}

func (m *migration) config(section int) string {
	sections := slices.DeleteFunc(guideBlocks(m.t, "migration.md", "yaml"), func(block string) bool { return !strings.HasPrefix(block, "legacy:") })
	return ledgerWorker + strings.Replace(sections[section], "http://old-server", m.old.URL, 1)
}

func TestTheGuideTakesOverJobsThatWereResetOrAbortedOnTheOldServer(t *testing.T) {
	t.Parallel()
	const metadata = "<a b=\"M?ller\">\t,\r\n</a>"
	m, store := newMigration(t), startRedis(t)
	started := func() string {
		id := m.old.Add(tasks.NewJob{Type: new("Ocr"), Metadata: new(metadata)})
		require.Equal(t, id, m.old.Take("Ocr"))
		m.old.SetStarted(id)
		return id
	}
	completed, reset, leftStarted, failed, abortedRetry, retry := started(), started(), started(), started(), started(), started()
	m.old.SetCompleted(completed, "")
	m.old.SetCompleted(reset, "")
	for _, id := range []string{failed, failed, abortedRetry, retry} {
		m.old.SetFailed(id, 7, "no paper")
	}
	m.new = startOperator(t, store+m.config(inFront))
	c := newClient(t, m.new.URL)
	aborted, revived := c.add("Ocr", metadata), c.add("Ocr", metadata)
	m.saveTable()
	stale := readFile(t, filepath.Join(m.new.Dir, "jobs.csv"))
	c.call("ResetJob", wsdl.String("ID", reset))
	for _, id := range []string{aborted, abortedRetry, revived} {
		c.call("AbortJob", wsdl.String("ID", id))
	}
	m.new.Stop()

	m.new = startOperator(t, store+m.config(ocrMoved))
	m.new.WriteFile("jobs.csv", stale)
	commands := m.imports()
	assert.Regexp(t, `\n +4 skipped: changed`, m.new.ok(append(commands[2], "--dry-run")...))
	m.old.Reset(revived, "", "") // with the vendor's own tool
	m.saveTable()
	require.Equal(t, 4, m.unfinishedOcr())
	assert.Regexp(t, `^Would import 4 jobs from 8 rows.\n +4 skipped: unfinished[^\n]*$`, m.new.ok(commands[0]...))
	assert.Regexp(t, `^Imported 4 jobs`, m.new.ok(commands[1]...))
	assert.Regexp(t, `\n +4 taken over.*\n +4 skipped: here already$`, m.new.ok(commands[2]...))
	m.query(closeQuery)
	assert.Zero(t, m.unfinishedOcr())
	assert.Empty(t, m.old.Take("Ocr"))

	m.old.Close()
	c = newClient(t, m.new.URL)
	for _, id := range []string{reset, leftStarted, retry, revived} {
		assert.Equal(t, "A", c.awaitStatus(id, tasks.Completed).Worker)
	}
	for id, status := range map[string]tasks.Status{completed: tasks.Completed, failed: tasks.Failed, aborted: tasks.Aborted, abortedRetry: tasks.Aborted} {
		assert.Equal(t, []any{status, metadata}, []any{c.get(id).Status, c.get(id).Metadata})
	}
	assert.Equal(t, 4, strings.Count(m.newRuns(), "Ocr "))
}

// startOldWorker runs the old server's jobs until stop is called.
func (m *migration) startOldWorker() (stop func()) {
	ctx, cancel := context.WithCancel(m.t.Context())
	var worker sync.WaitGroup
	worker.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
			for _, jobType := range []string{"Ocr", "Convert"} {
				if id := m.old.Take(jobType); id != "" {
					m.old.SetStarted(id)
					m.mu.Lock()
					m.oldRuns += fmt.Sprintln(jobType, id, *m.old.Row(id).Metadata)
					m.mu.Unlock()
					m.old.SetCompleted(id, "")
				}
			}
		}
	})
	stop = func() { cancel(); worker.Wait() }
	m.t.Cleanup(stop)
	return stop
}

func (m *migration) newRuns() string { return readFile(m.t, filepath.Join(m.new.Dir, "ledger")) }

func (m *migration) runsThere() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.oldRuns
}

// edit waits until the gateway has applied a section, and clients have worked under it.
func (m *migration) edit(section int, logged string) {
	before := strings.Count(m.new.Log(), logged)
	m.new.WriteFile("config.yaml", m.config(section))
	testbed.Until(m.t, "the edit applies", func() bool { return strings.Count(m.new.Log(), logged) > before })
	m.work()
}

func (m *migration) work() {
	m.clients.Run(m.t, "Traffic.Continue", strconv.Itoa(testbed.Size(6, 30)))
}

// awaitRun waits until a side's ledger has one more job of a type.
func (m *migration) awaitRun(ledger func() string, jobType string) {
	before := strings.Count(ledger(), jobType+" ")
	testbed.Until(m.t, "a job of the type "+jobType+" runs", func() bool {
		m.clients.Run(m.t, "Traffic.Continue", "1")
		return strings.Count(ledger(), jobType+" ") > before
	})
}

// importTable lets clients work between the saving and the import.
func (m *migration) importTable(command ...string) string {
	m.saveTable()
	m.work()
	return m.new.ok(command...)
}

func TestASiteMigratesUnderWCFTrafficAtSize(t *testing.T) {
	t.Parallel()
	const standing, someJobs = "standing in front of an old server", `^Imported [1-9]`
	m := newMigration(t)
	m.clients = wcf.Start(t, testbed.Program(t, "pwsh"), readFile(t, "testdata/Traffic.cs"))
	m.old.Abort(m.old.Add(tasks.NewJob{Type: new("Ocr")}), nil) // it stays New for ever
	stopOldWorker := m.startOldWorker()
	m.clients.Run(t, "Traffic.Start", m.old.URL+"/JobService.svc")
	m.awaitRun(m.runsThere, "Ocr")

	m.new = startOperator(t, m.config(inFront))
	m.new.WriteFile("ledger", "")
	m.new.AwaitLog("the old server answers")
	m.clients.Run(t, "Traffic.Redirect", m.new.URL+"/JobService.svc")
	m.work()
	require.Contains(t, m.new.ok("export", "-"), `{"end":true,"jobs":0}`)

	m.edit(ocrMoved, standing)
	m.awaitRun(m.newRuns, "Ocr")
	testbed.Until(t, "the guide's count is 0", func() bool { return m.unfinishedOcr() == 0 })
	ranThere := strings.Count(m.runsThere(), "Ocr ")
	require.Regexp(t, someJobs, m.importTable(m.imports()[1]...))
	m.awaitRun(m.runsThere, "Convert")
	require.Equal(t, ranThere, strings.Count(m.runsThere(), "Ocr "))

	m.edit(inFront, standing)
	m.awaitRun(m.runsThere, "Ocr")
	require.NotContains(t, m.newRuns(), "Convert ")

	// Each edit has to rest for seconds, so the later steps are left to the full size.
	if testbed.Size(false, true) {
		stopOldWorker()
		m.edit(allMoved, standing)
		require.Contains(t, m.importTable(append(m.imports()[2], "--type", "Convert")...), "taken over")
		m.query(closeQuery)
		m.old.SQL(strings.Replace(guideBlocks(t, "migration.md", "sql")[closeQuery], "'Ocr'", "'Convert'", 1))
		m.startOldWorker()
		m.work()
		m.edit(retired, "no longer asking the old server")
		m.old.Close()
		m.work()
	}

	asked := strings.Split(m.clients.Run(t, "Traffic.Stop", ""), "\n")
	var ran []string
	for line := range strings.Lines(m.runsThere() + m.newRuns()) {
		_, run, _ := strings.Cut(strings.TrimSpace(line), " ")
		ran = append(ran, run)
	}
	assert.Equal(t, slices.Sorted(slices.Values(asked)), slices.Sorted(slices.Values(ran)), "each run happens once")
	assert.NotContains(t, m.new.Log(), "level=ERROR")
	t.Logf("%d runs, %d of them on the old server", len(ran), strings.Count(m.runsThere(), "\n"))
}

func TestOnlySOAPClientsAreSentToTheOldServer(t *testing.T) {
	t.Parallel()
	old := oldserver.Start(t)
	o := startOperator(t, shellWorker+fmt.Sprintf("legacy: {url: '%s', types: [Echo]}", old.URL))
	jobs := newClient(t, o.URL)
	forwarded := jobs.add("Echo", "by SOAP")
	assert.Equal(t, "by SOAP", *old.Row(forwarded).Metadata)
	assert.NotZero(t, o.run("jobs", "show", forwarded).code)
	jobs.call("DeleteJob", wsdl.String("ID", forwarded))
	assert.Regexp(t, `msg="job deleted" via=soap job=`+forwarded+` by=.*127.0.0.1`, o.Log())

	old.Close()
	jobs.awaitStatus(o.ok("jobs", "add", "Echo", "by the API"), tasks.Completed)
	assert.True(t, testbed.Ready(o.URL))
}
