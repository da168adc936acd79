package remote

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/jobgate/jobgate/cmd/jobgate/internal/apiclient"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/exit"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/screen"
	"github.com/jobgate/jobgate/gateway/api"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/workers"
)

// meter is a bar on a terminal. Elsewhere it is a line for each tenth and each new stage.
type meter struct {
	remarks *screen.Screen
	bar     *screen.Bar // nil if there are lines
	stage   string
	remark  string
}

func newMeter(on *screen.Screen) *meter {
	m := &meter{remarks: on}
	if on.Width > 0 {
		m.bar = on.Bar()
		m.remarks = m.bar.Above()
	}
	return m
}

func (m *meter) set(percent int, stage string, words screen.Cell) {
	if m.bar != nil {
		m.bar.Set(percent, words)
	} else if stage = fmt.Sprint(percent/10, "/", stage); stage != m.stage {
		m.stage = stage
		m.remarks.Say("%3d%%  %s", percent, words.Text)
	}
}

// sayWhy gives a new reason to wait in full, since the bar shows only its start.
func (m *meter) sayWhy(job api.Job, alsoWithoutBar bool) {
	if job.Waiting == nil || job.Waiting.Reason == workers.WaitInLine || job.Waiting.Reason == m.remark {
		return
	}
	if m.remark = job.Waiting.Reason; m.bar != nil || alsoWithoutBar {
		m.remarks.Say("Waiting: %s", job.Waiting.Message)
	}
}

func (m *meter) close() {
	if m.bar != nil {
		m.bar.Close()
	}
}

// reportOutages says when the gateway is lost, and when it is back.
func reportOutages(on *screen.Screen) func(error) {
	return func(cause error) {
		if cause != nil {
			on.Say("Trying again: %v", cause)
		} else {
			on.Say("The gateway is back.")
		}
	}
}

// showProgress follows a job to its end, and returns it.
func (s *session) showProgress(id string, on *screen.Screen) (last api.Job, err error) {
	m := newMeter(on)
	defer m.close()
	err = s.api.Follow(s.Ctx, []string{id}, apiclient.Follower{Lost: reportOutages(m.remarks), Seen: func(job api.Job) error {
		if job.Status == tasks.New && job.Waiting == nil {
			return nil // it was taken while it was read
		}
		last = job
		stage := fmt.Sprint(job.Status, job.Attempts, job.MustAbort)
		if job.Waiting != nil {
			stage += job.Waiting.Reason
		}
		words := statusCell(job.Status)
		if job.Status != tasks.Completed && job.Attempts > 1 {
			words.Text += fmt.Sprintf(", attempt %d", job.Attempts)
		}
		more := detail(job)
		if m.bar != nil && job.Waiting != nil && job.Waiting.Place > 0 {
			more = fmt.Sprintf("place %d in the queue", job.Waiting.Place)
		}
		words.Text = strings.TrimSpace(words.Text + "  " + more)
		m.sayWhy(job, false)
		m.set(job.Percent, stage, words)
		return nil
	}})
	return last, err
}

// awaitBatch prints each job as it ends, and fails as the worst of them did.
func (s *session) awaitBatch(ids []string) error {
	m := newMeter(s.Aside)
	defer m.close()
	results := s.Out
	if m.bar != nil && s.Out.Width > 0 {
		results = m.remarks
	}
	counts, ended := map[tasks.Status]int{}, 0
	err := s.api.Follow(s.Ctx, ids, apiclient.Follower{Lost: reportOutages(m.remarks), Seen: func(job api.Job) (err error) {
		m.sayWhy(job, true)
		if apiclient.Ended(job.Status) {
			counts[job.Status]++
			ended++
			err = s.printEnded(results, job)
		}
		m.set(100*ended/len(ids), "", screen.Cell{Text: fmt.Sprintf("%d of %d ended", ended, len(ids)), Colour: screen.Cyan})
		return err
	}})
	if err != nil || counts[tasks.Completed] == len(ids) {
		return err
	}
	worst := exit.NotFound
	if counts[tasks.Failed] > 0 {
		worst = exit.JobFailed
	} else if counts[tasks.Aborted] > 0 {
		worst = exit.JobAborted
	}
	return worst.Errorf("of %s, %d completed, %d failed, %d were aborted and %d deleted", screen.Count(len(ids), "job"),
		counts[tasks.Completed], counts[tasks.Failed], counts[tasks.Aborted], counts[tasks.NotFound])
}

func (s *session) printEnded(on *screen.Screen, job api.Job) error {
	if s.Is("json") {
		return screen.JSON(on, job)
	}
	row := on.Table()
	row.CutLast = true
	row.Row(job.ID, padded(statusCell(job.Status)), detail(job))
	return row.Flush()
}

// outcome is nil for a job that completed.
func outcome(job api.Job) error {
	switch job.Status {
	case tasks.Failed:
		return exit.JobFailed.Errorf("the job failed: %s (error %d)\nSee `jobgate jobs logs %s`",
			strings.Join(firstLines(orEmpty(job.Error)), "\n  "), job.ErrorID, screen.Line(job.ID))
	case tasks.Aborted:
		return exit.JobAborted.Errorf("the job was aborted: %s", cmp.Or(brief(orEmpty(job.AbortReason)), "no reason was given"))
	case tasks.NotFound:
		return exit.NotFound.Errorf("the job was deleted")
	}
	return nil
}
