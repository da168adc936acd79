package runner

import (
	"log/slog"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
	"github.com/jobgate/jobgate/workerd/job"
	"github.com/jobgate/jobgate/workerd/process"
	"github.com/jobgate/jobgate/workerd/progress"
)

// TestMain also plays a job that hangs, and one that spins.
func TestMain(m *testing.M) {
	process.Init()
	if len(os.Args) == 3 && os.Args[1] == "act" {
		for end := time.Now().Add(2 * time.Minute); time.Now().Before(end); {
			if os.Args[2] == "hang" {
				time.Sleep(time.Until(end))
			}
		}
		return
	}
	m.Run()
}

// The default is a minute, too long to wait out, so these tests tell the supervision what time it is.

func runWith(hangAfter *time.Duration, watch settings.Progress) *Run {
	r := &Run{Run: &runs.Run{}, Program: &Program{handler: &settings.Handler{Progress: watch}}}
	r.JobType.AssumeHangAfter = hangAfter
	return r
}

// supervising starts a process that plays one step, and that a hang does not stop.
func supervising(t *testing.T, r *Run, step string) *supervision {
	supervisor, err := process.NewSupervisor(slog.New(slog.DiscardHandler), t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { supervisor.Close() })
	self, _ := os.Executable()
	p, err := supervisor.Start(process.Spec{Command: []string{self, "act", step}, Env: os.Environ()})
	require.NoError(t, err)
	t.Cleanup(func() { p.Close() })
	return &supervision{
		limits: r.limits(), began: time.Now(), grace: make(chan time.Time),
		child: &child{Process: p, runState: newRunState(r.Program.handler.Progress, tasks.DefaultLimits)},
	}
}

// untilHung lets a minute pass between two checks, again and again, and returns the time then.
func untilHung(t *testing.T, s *supervision) time.Time {
	now := time.Now()
	testbed.Until(t, "the job counts as hung", func() bool {
		now = now.Add(settings.DefaultHangAfter)
		return s.checkHang(now) == nil
	})
	return now
}

func TestUnwrittenHangLimitStartsAtTheFirstProgress(t *testing.T) {
	s := supervising(t, runWith(nil, settings.Progress{}), "hang")
	for hours := range time.Duration(3) {
		require.NotNil(t, s.checkHang(time.Now().Add(hours*time.Hour)), "hours of silence")
	}
	s.child.apply(job.Report{Percent: new(0.0)})
	require.NotNil(t, s.checkHang(time.Now()), "just reported")
	untilHung(t, s)
}

func TestUnwrittenHangLimitSparesAJobThatPrints(t *testing.T) {
	s := supervising(t, runWith(nil, settings.Progress{}), "hang")
	s.child.apply(job.Report{Percent: new(0.0)})
	untilHung(t, s)
	s.began, s.child.advancedAt, s.cpu.UsedAt = time.Time{}, time.Now().Add(-time.Hour), time.Time{}
	s.child.keep([]byte("."), progress.Update{})
	require.NotNil(t, s.checkHang(time.Now()))
}

func TestUnwrittenHangLimitSparesAJobThatUsesCPU(t *testing.T) {
	if os.Getenv("WINELOADER") != "" {
		t.Skip("Wine keeps no accounts for a Job Object")
	}
	s := supervising(t, runWith(nil, settings.Progress{}), "spin")
	s.child.apply(job.Report{Percent: new(0.0)})
	for hours := range time.Duration(3) {
		before, _ := s.child.CPUTime()
		testbed.Until(t, "the job has used more CPU", func() bool { used, _ := s.child.CPUTime(); return used > before })
		require.NotNil(t, s.checkHang(time.Now().Add((1+hours)*time.Hour)))
	}
}

func TestProgressCPUStartsTheUnwrittenHangLimit(t *testing.T) {
	untilHung(t, supervising(t, runWith(nil, settings.Progress{CPU: true}), "hang"))
}

func TestHangAfterZeroIsOffExceptForOnTerminated(t *testing.T) {
	r := runWith(new(time.Duration(0)), settings.Progress{})
	require.Zero(t, r.limits().hangAfter)
	require.Equal(t, limits{hangAfter: settings.DefaultHangAfter, hangByDefault: true, timeoutSetting: r.limits().timeoutSetting}, r.afterTerminationLimits())
}
