package schedules_test

import (
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/alicebob/miniredis/v2/server"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/gateway/schedules"
	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
)

const layout = "01-02 15:04"

// fixture has a store whose clock the test sets, in UTC and in the year 2027.
type fixture struct {
	*require.Assertions
	t     *testing.T
	redis *miniredis.Miniredis
	store *tasks.Store
	now   time.Time
	log   strings.Builder

	isAway atomic.Bool
}

func newFixture(t *testing.T, start string) *fixture {
	t.Parallel()
	f := &fixture{Assertions: require.New(t), t: t, redis: miniredis.RunT(t)}
	f.redis.Server().SetPreHook(func(peer *server.Peer, command string, _ ...string) (answered bool) {
		switch {
		case f.isAway.Load():
			peer.WriteError("ERR away")
		case command == "INFO": // of which miniredis knows few sections
			peer.WriteBulk("")
		default:
			return false
		}
		return true
	})
	f.at(start)
	var err error
	f.store, err = tasks.Open(t.Context(), "redis://"+f.redis.Addr(), tasks.DefaultLimits)
	f.NoError(err)
	t.Cleanup(func() { f.store.Close() })
	return f
}

// at moves the clock, and gives each gateway a tick.
func (f *fixture) at(moment string, gateways ...*schedules.Scheduler) {
	var err error
	f.now, err = time.Parse("2006-"+layout, "2027-"+moment)
	f.NoError(err)
	f.pass(0, gateways...)
}

func (f *fixture) pass(span time.Duration, gateways ...*schedules.Scheduler) {
	f.now = f.now.Add(span)
	f.redis.SetTime(f.now)
	for _, gateway := range gateways {
		gateway.RunOnce(f.t.Context())
	}
}

func (f *fixture) start(list ...settings.Schedule) *schedules.Scheduler {
	f.pass(time.Millisecond)
	gateway, err := schedules.New(f.t.Context(), f.store, list, slog.New(slog.NewTextHandler(&f.log, nil)))
	f.NoError(err)
	return gateway
}

// fired returns when a schedule's jobs were due, each followed by its metadata.
func (f *fixture) fired(name string) (times []string) {
	history, err := f.store.ScheduleHistory(f.t.Context(), name, "", 100)
	f.NoError(err)
	for _, firing := range slices.Backward(history.Firings) {
		if times = append(times, firing.DueAt.Format(layout)); firing.Job.Metadata != nil {
			times[len(times)-1] += " " + *firing.Job.Metadata
		}
	}
	return times
}

func inBerlin(name, cron string) settings.Schedule {
	return settings.Schedule{Name: name, Cron: cron, TimeZone: "Europe/Berlin", Type: "Cleanup", Overlap: true, Keep: 100}
}

func TestTwoGatewaysFireOnceAcrossRestartsAndDaylightSaving(t *testing.T) {
	for day, nightly := range map[string]string{"03-28": "01:00", "10-31": "00:30"} {
		t.Run(day, func(t *testing.T) {
			f := newFixture(t, day+" 00:00")
			config := []settings.Schedule{inBerlin("nightly", "30 2 * * *"), inBerlin("hourly", "30 * * * *")}
			gateways := []*schedules.Scheduler{f.start(config...), f.start(config...)}
			for i := range 12 {
				f.pass(15*time.Minute, gateways...)
				gateways[i%2] = f.start(config...)
				f.pass(0, gateways...)
			}
			f.Equal([]string{day + " " + nightly}, f.fired("nightly"))
			f.Equal([]string{day + " 00:30", day + " 01:30", day + " 02:30"}, f.fired("hourly"))
			f.Equal(4, strings.Count(f.log.String(), "schedule fired"))
		})
	}
}

func TestMissedFiringsMakeOneJobUnlessTheyAreTooLate(t *testing.T) {
	f := newFixture(t, "01-10 00:00")
	strict := inBerlin("strict", "0 2 * * *")
	strict.MaxDelay = time.Hour
	config := []settings.Schedule{inBerlin("nightly", "0 2 * * *"), strict}
	f.start(config...)

	f.at("01-13 02:01")
	f.pass(0, f.start(config...), f.start(config...))
	f.Equal([]string{"01-10 01:00"}, f.fired("nightly"))
	f.Empty(f.fired("strict"))
	f.Contains(f.log.String(), "later than max_delay")

	// The latest of those missed is recent enough.
	f.at("01-16 01:59", f.start(config...))
	f.Equal([]string{"01-14 01:00"}, f.fired("strict"))
}

func TestFiringsPassWhilePaused(t *testing.T) {
	f := newFixture(t, "01-10 00:00")
	nightly := inBerlin("nightly", "0 2 * * *")
	f.start(nightly)
	f.NoError(f.store.SetSchedulePaused(t.Context(), "nightly", true))
	nightly.Keep++
	gateway := f.start(nightly)
	f.at("01-10 01:00", gateway)
	f.NoError(f.store.SetSchedulePaused(t.Context(), "nightly", false))
	f.at("01-10 01:01", gateway)
	f.at("01-11 01:00", gateway)
	f.Equal([]string{"01-11 01:00"}, f.fired("nightly"))
}

func TestTheLatestGatewayHasItsWayWhileItLives(t *testing.T) {
	f := newFixture(t, "01-10 00:59")
	before, after := inBerlin("nightly", "0 2 * * *"), inBerlin("Nightly", "1 2 * * *")
	before.Metadata, after.Metadata = "old", "new"
	old := f.start(before, inBerlin("dropped", "0 2 * * *"))
	updated := f.start(after)
	for range 30 {
		f.pass(5*time.Second, old, updated)
	}
	f.Equal([]string{"01-10 01:01 new"}, f.fired("nightly"))
	f.Len(f.fired("dropped"), 1)
	f.Equal(1, strings.Count(f.log.String(), "defines the schedule differently"))

	// A firing that is due when the old one takes over is not lost.
	f.at("01-11 01:02", old)
	f.at("01-12 01:00", old)
	f.Equal([]string{"01-10 01:01 new", "01-11 01:01 old", "01-12 01:00 old"}, f.fired("nightly"))

	f.pass(15*time.Second, updated)
	left, err := f.store.Schedules(t.Context())
	f.NoError(err)
	f.Len(left, 1)
	f.Equal("Nightly", left[0].Name)
}

func TestAClockThatGoesBackRepeatsNothing(t *testing.T) {
	f := newFixture(t, "01-10 00:59")
	nightly := inBerlin("nightly", "0 2 * * *")
	gateway := f.start(nightly)
	f.at("01-10 01:00", gateway)
	f.at("01-10 00:58", gateway)
	f.at("01-10 01:00", gateway, f.start(nightly))
	f.Len(f.fired("nightly"), 1)
}

func TestSchedulesGoOnAfterTheClockWasAhead(t *testing.T) {
	f := newFixture(t, "01-10 00:00")
	config := []settings.Schedule{inBerlin("often", "* * * * *"), inBerlin("hourly", "0 * * * *"), inBerlin("nightly", "0 2 * * *")}
	gateway := f.start(config...)
	f.at("01-10 02:00", gateway)
	f.at("01-10 02:01", gateway)
	f.at("01-10 00:01", gateway)
	f.at("01-10 00:02", gateway)
	f.Equal([]string{"01-10 00:01", "01-10 02:01", "01-10 00:02"}, f.fired("often"))

	f.at("01-10 01:00", gateway)
	f.at("01-10 02:00", gateway)
	f.Equal([]string{"01-10 01:00", "01-10 02:00"}, f.fired("hourly"))
	f.Equal([]string{"01-10 01:00"}, f.fired("nightly"), "it has fired, early")
}

func TestAChangedScheduleCountsAfterTheClockWasAhead(t *testing.T) {
	f := newFixture(t, "01-10 00:00")
	gateway := f.start(inBerlin("often", "* * * * *"))
	f.at("01-10 02:00", gateway)
	f.at("01-10 02:01", gateway)
	f.at("01-10 00:01")
	f.at("01-10 00:05", f.start(inBerlin("often", "*/5 * * * *")))
	f.Contains(f.fired("often"), "01-10 00:05")
}

func TestASmallStepBackRepeatsNoFiring(t *testing.T) {
	f := newFixture(t, "01-10 00:00")
	gateway := f.start(inBerlin("often", "* * * * * *"))
	for _, step := range []time.Duration{1, 1, 1, -2, 1, 1, 1} {
		f.pass(step*time.Second, gateway)
	}
	f.Len(f.fired("often"), 4)
}

func TestAGatewayRestsAndOutlastsItsStore(t *testing.T) {
	f := newFixture(t, "01-10 00:00")
	gateway := f.start(inBerlin("nightly", "0 2 * * *"))
	before := f.redis.CommandCount()
	gateway.RunOnce(t.Context())
	f.LessOrEqual(f.redis.CommandCount()-before, 4, "one script, with its own commands")

	f.isAway.Store(true)
	f.pass(time.Minute, gateway, gateway)
	f.Equal(1, strings.Count(f.log.String(), "schedules wait for the store"))
	f.isAway.Store(false)
	f.redis.FlushAll()
	f.pass(time.Minute, gateway)
	f.at("01-10 01:00", gateway)
	f.Len(f.fired("nightly"), 1)
}
