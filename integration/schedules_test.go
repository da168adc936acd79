//go:build unix

package integration

import (
	"encoding/binary"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/gateway/api"
	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/wsdl"
)

// zoneFile describes a zone whose offset from UTC, in seconds, changes once.
func zoneFile(t *testing.T, change time.Time, before, after int32) string {
	type offset struct {
		Seconds         int32
		IsSummer, Label byte
	}
	file, err := binary.Append([]byte("TZif"), binary.BigEndian, struct {
		Version [16]byte
		Counts  [6]int32
		Change  uint32
		To      byte
		Offsets [2]offset
		Labels  [2]byte
	}{
		Counts: [6]int32{3: 1, 4: 2, 5: 2}, Change: uint32(change.Unix()), To: 1,
		Offsets: [2]offset{{Seconds: before}, {Seconds: after}}, Labels: [2]byte{'T'},
	})
	require.NoError(t, err)
	return string(file)
}

// startBeforeTheChanges starts two gateways. One of their zones skips two seconds at the time
// returned, and another repeats two from three seconds later. On a slow machine it tries again.
func startBeforeTheChanges(t *testing.T, lead time.Duration) (gateways [2]operator, spring time.Time) {
	config := startRedis(t) + "schedules:\n- {name: often, cron: '@every 1s', type: Echo, overlap: true}\n"
	spring = time.Now().UTC().Add(lead).Truncate(time.Second)
	for name, reading := range map[string]time.Duration{"skipped": time.Second, "repeated": 3 * time.Second} {
		cron := spring.Add(reading).Format("5 4 15 * * *")
		config += fmt.Sprintf("- {name: %[1]s, cron: '%[2]s', time_zone: %[1]s, type: Echo, overlap: true}\n", name, cron)
	}
	for i := range gateways {
		node := testbed.NewNode(t, "gateway", config)
		node.WriteFile("skipped", zoneFile(t, spring, 0, 2))
		node.WriteFile("repeated", zoneFile(t, spring.Add(3*time.Second), 2, 0))
		node.Env = append(node.Env, "ZONEINFO="+node.Dir)
		gateways[i] = operator{Node: node.Start(), t: t}
	}
	if time.Now().Before(spring) {
		return gateways, spring
	}
	gateways[0].Kill()
	gateways[1].Kill()
	return startBeforeTheChanges(t, 2*lead)
}

func (o operator) firings(schedule string) []api.Firing {
	return fromJSON[api.History](o.t, o.ok("schedules", "show", schedule, "--limit", "0", "--json")).Firings
}

func TestTwoGatewaysFireOnceAcrossARestartAndAChangeOfTheClocks(t *testing.T) {
	t.Parallel()
	testbed.Binary(t)
	gateways, spring := startBeforeTheChanges(t, 2*time.Second)
	// One is killed as the clocks jump, and both between the two showings of the repeated time.
	time.Sleep(time.Until(spring))
	gateways[0].Kill()
	gateways[0].Start()
	time.Sleep(time.Until(spring.Add(2 * time.Second)))
	gateways[0].Kill()
	gateways[1].Kill()
	gateways[0].Start()
	gateways[1].Start()
	o := gateways[0]
	testbed.Until(t, "the repeated time has passed twice", func() bool {
		time.Sleep(time.Until(spring.Add(4 * time.Second)))
		latest := o.firings("often")
		return len(latest) > 0 && !latest[0].DueAt.Before(spring.Add(4*time.Second))
	})

	o.ok("schedules", "pause", "often")
	for name, due := range map[string]time.Time{"skipped": spring, "repeated": spring.Add(time.Second)} {
		firings := gateways[1].firings(name)
		require.Len(t, firings, 1, name)
		assert.Equal(t, due, firings[0].DueAt, name)
	}
	often := o.firings("often")
	for i, firing := range often {
		assert.False(t, firing.Job.AddedAt.Before(firing.DueAt), "a job came early")
		assert.True(t, i == 0 || firing.DueAt.Before(often[i-1].DueAt), "two jobs were due at %s", firing.DueAt)
	}
	assert.Len(t, strings.Fields(o.ok("jobs", "list", "--quiet")), len(often)+2)
}

func TestSchedulesExample(t *testing.T) {
	t.Parallel()
	config := readFile(t, testbed.Source(t, "examples/schedules/config.yaml"))
	// The other schedule must not fire by itself meanwhile.
	config = strings.NewReplacer("@every 10s", "@every 1s", "* * mon-fri", "* 2 mon#5").Replace(config)
	o := operator{Node: testbed.NewNode(t, "serve", config), t: t}
	require.NoError(t, os.Symlink(testbed.Source(t, "examples/schedules/disk-check.sh"), filepath.Join(o.Dir, "disk-check.sh")))
	o.Start()

	job := fromJSON[api.Job](t, o.ok("schedules", "run", "Morning", "--wait", "--json"))
	assert.Contains(t, newClient(t, o.URL).get(job.ID).Note, "Volumes over 75%: ")
	assert.Contains(t, fmt.Sprint(newClient(t, o.URL).call("GetClientJobs", wsdl.String("UserToken", "ops"))), job.ID)
	var report struct {
		Limit  int `xml:"limit,attr"`
		Volume []string
	}
	require.NoError(t, xml.Unmarshal([]byte(o.ok("jobs", "show", job.ID, "--report")), &report))
	assert.Equal(t, 75, report.Limit)
	assert.NotEmpty(t, report.Volume)
	assert.Regexp(t, `\n1 .* B +completed: Volumes over 75%`, o.ok("jobs", "show", job.ID))
	assert.Regexp(t, job.ID+` .* by hand +Completed .* B +Volumes over 75%`, o.ok("schedules", "show", "morning"))

	o.AwaitLog("schedule fired")
	assert.Equal(t, "Paused often.", o.ok("schedules", "pause", "often"))
	o.ok("jobs", "watch", o.firings("often")[0].Job.ID)
	assert.Regexp(t, `(?s)Handler +Disk check\n +Lists the local.*Default metadata +<DiskCheck><Limit>90`, o.ok("schedules", "show", "often"))
	assert.Contains(t, o.ok("workers", "list"), "DiskCheck (Disk check)")
	o.Stop()
	o.Start()
	assert.Regexp(t, `\nmorning .* Europe/Berlin .*, in \d+d .*\noften +DiskCheck +@every 1s +paused +Completed +Volumes over 90%`, o.ok("schedules", "list"))
	assert.Contains(t, o.ok("schedules", "resume", "often"), "Next firing: ")
	o.AwaitLog("schedule fired")

	assert.Contains(t, o.ok("__complete", "schedules", "run", "m"), "morning\t")
	o.fails(3, `no such schedule: "weekly"`, "schedules", "run", "weekly")
	o.fails(3, "no run 2", "jobs", "show", job.ID, "--report", "--run", "2")
	o.fails(3, "no report", "jobs", "show", o.ok("jobs", "add", "Idle"), "--report")
}

func TestAScheduledJobIsAskedToCancelAndRunsAgainAfterARestart(t *testing.T) {
	t.Parallel()
	o := startOperator(t, `
schedules: [{name: rare, cron: "0 0 * 2 mon#5", type: Module}]
workerd:
  cancel_grace: 1m
  handlers:
    - type: Module
      command: [sh]
      metadata: |
        [ -e tidied ] && exit
        trap 'sleep 0.2; touch tidied; exit 1' TERM
        jobgate report --percent 1
        while :; do sleep 0.05; done
`)
	jobs, id := newClient(t, o.URL), o.ok("schedules", "run", "rare")
	jobs.await(id, "is ready for the signal", func(job jobState) bool { return job.Percent == 1 })
	o.fails(6, "allows no overlap, and its job "+id, "schedules", "run", "rare")
	o.Stop()
	assert.FileExists(t, filepath.Join(o.Dir, "tidied"))
	o.Start()
	assert.Equal(t, 1, jobs.awaitStatus(id, tasks.Completed).Attempts)
}

func TestCLIShowsPartsAndSaysWhatAnAbortDid(t *testing.T) {
	t.Parallel()
	o := startOperator(t, "workerd: {cores: 2, handlers: [{type: Sh, command: [sh], cores: fleet}]}")
	jobs := newClient(t, o.URL)
	const stubborn = "trap : TERM; jobgate report --percent 1; until [ -e go ]; do sleep 0.05; done"
	fleet := o.ok("jobs", "add", "Sh", "jobgate report --part true --part 'jobgate report --error jammed --no-retry'")
	o.fails(7, "1 of 2 parts", "jobs", "watch", fleet)
	assert.Regexp(t, `(?s)Parts +2 in all, 1 completed, 1 failed.*\nPART .*\n2 .* Failed .* jammed`, o.ok("jobs", "show", fleet))
	part := fromJSON[struct {
		Parts []api.Job `json:"part_jobs"`
	}](t, o.ok("jobs", "show", fleet, "--json")).Parts[0]
	assert.Regexp(t, "Part +2 of the fleet job "+fleet, o.ok("jobs", "show", part.ID))
	assert.Contains(t, o.ok("workers", "list"), "cores: fleet")

	running, waiting := o.ok("jobs", "add", "Sh", stubborn), o.ok("jobs", "add", "Idle")
	jobs.await(running, "is ready for the signal", func(job jobState) bool { return job.Percent == 1 })
	assert.Contains(t, o.ok("jobs", "abort", running), "Asked job "+running+" to stop.")
	assert.Equal(t, "Aborted 1 job, and asked 1 running job to stop.", o.ok("jobs", "abort", "--all", "--yes"))
	assert.Equal(t, "Job "+waiting+" has ended already.", o.ok("jobs", "abort", waiting))
	o.WriteFile("go", "")
	o.fails(8, "aborted", "jobs", "watch", running)

	o.fails(2, `--type takes one value, and is given "Sh" and "Idle"`, "jobs", "delete", "--type", "Sh", "--type", "Idle", "--yes")
	o.fails(2, "--timeout is -5s", "jobs", "add", "Late", "", "--wait", "--timeout", "-5s")
	assert.Empty(t, o.ok("jobs", "list", "--type", "Late", "--type", "Late"))
}
