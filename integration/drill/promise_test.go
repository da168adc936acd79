//go:build linux

package drill

import (
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
)

var (
	firstSeed = flag.Uint64("seed", 1, "chooses the drill's faults and traffic")
	seeds     = flag.Uint64("seeds", 1, "how many seeds to try, from that one on")
	program   = flag.String("program", "", "the full path of a jobgate to drill, in place of a fresh build")
	faults    = flag.Int("faults", 0, "how many faults it brings at least")
	only      = flag.String("only", "", "leaves out the kinds of fault whose names do not match this pattern")
	jobs      = flag.Int("jobs", testbed.Size(100, 100_000), "how many jobs the drill adds at least")
)

// newDrill has a fault for every 460 jobs, and each kind at least once.
func newDrill(seed uint64, s setUp, jobs int, kinds []fault) *drill {
	d := &drill{seed: seed, setUp: s, program: *program, jobs: jobs, window: 20, slowShare: 0.01}
	longShare := 0.5
	if jobs < 1000 {
		// Few jobs must last through all the faults, and be running when those strike.
		d.pause, d.window, d.slowShare = 80*time.Millisecond, 3, 0.2
		longShare = 0.3
	}
	d.blows = deal(seed, kinds, max(jobs/460, len(kinds), *faults), longShare)
	return d
}

// shareTheMachine leaves a drill at full size alone with it.
func shareTheMachine(t *testing.T) {
	if testbed.Size(true, false) {
		t.Parallel()
	}
}

func TestThePromiseHoldsUnderSentinelAtSize(t *testing.T) {
	shareTheMachine(t)
	proveOn(t, safeSentinel, *jobs, slices.Concat(nodeFaults, redisFaults, failovers))
}

func TestThePromiseHoldsOnOneRedisAtSize(t *testing.T) {
	if testbed.Size(true, false) {
		t.Skip("the short drill runs under Sentinel")
	}
	proveOn(t, safeRedis, *jobs/10, slices.Concat(nodeFaults, redisFaults))
}

func proveOn(t *testing.T, s setUp, jobs int, kinds []fault) {
	kinds = slices.DeleteFunc(kinds, func(kind fault) bool { return !regexp.MustCompile(*only).MatchString(kind.name) })
	require.NotEmpty(t, kinds, "no fault matches -only")
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := newDrill(seed, s, jobs, kinds).run(t)
			t.Logf("\n%s\n\n%s", strings.Join(r.faultLog, "\n"), r.table())
			for _, broken := range rules {
				if found := r.breaches[broken]; len(found) > 0 {
					t.Errorf("%s: %d\n%s", broken, len(found), strings.Join(found[:min(len(found), 3)], "\n"))
				}
			}
		})
	}
}

func TestWhatOtherSetUpsLoseAtSize(t *testing.T) {
	shareTheMachine(t)
	trials := []struct {
		setUp setUp
		fault fault
	}{
		{defaultRedis, crashRedis}, {everySecond, crashRedis},
		{defaultSentinel, crashRedis}, {defaultSentinel, failovers[0]}, {defaultSentinel, failovers[1]},
	}
	table := "\n| Store | Fault | Times | Jobs acknowledged | Missing | Final statuses changed |\n|---|---|---|---|---|---|\n"
	for i, trial := range trials[:testbed.Size(1, len(trials))] {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			d := newDrill(*firstSeed, trial.setUp, max(*jobs/30, 40), []fault{trial.fault})
			d.blows, d.slowShare = deal(d.seed, []fault{trial.fault}, testbed.Size(1, 3), 0), 0.01
			r := d.run(t)
			table += fmt.Sprintf("| %s | %s | %d | %d | %d | %d |\n", trial.setUp.name, trial.fault.name, len(d.blows),
				r.acknowledged(add), len(r.breaches[noneMissing]), len(r.breaches[finalStays]))
			assert.Empty(t, r.breaches[indexIsSound], "a store loses whole changes")
			assert.Empty(t, r.breaches[addsAreWhole])
			if trial.setUp.name == defaultRedis.name {
				assert.NotEmpty(t, r.breaches[noneMissing], "the checks see a real loss")
			}
		})
	}
	t.Log(table)
}
