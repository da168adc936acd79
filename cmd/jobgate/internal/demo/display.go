package demo

import (
	"fmt"
	"os"
	"strings"

	"github.com/jobgate/jobgate/cmd/jobgate/internal/screen"
	"github.com/jobgate/jobgate/tasks"
)

// display shows the state of each job as it changes.
type display interface {
	update(*demoJob)
	close()
}

func newDisplay(jobs []*demoJob) display {
	if terminal := screen.New(os.Stdout); terminal.Width > 0 {
		return newBars(terminal, jobs)
	}
	return lines{}
}

// describe gives a job's status, and what there is to say about it.
func (s state) describe() string {
	detail := s.note
	switch {
	case s.status == tasks.Aborted:
		detail = "by the client"
	case s.status == tasks.New && s.failure != "":
		detail = "crashed; waiting for a retry"
	case s.status == tasks.New:
		detail = "waiting"
	case s.status == tasks.Started && s.attempts > 1:
		detail = fmt.Sprintf("attempt %d %s", s.attempts, s.note)
	}
	return strings.TrimSpace(fmt.Sprintf("%-10s %s", s.status, detail))
}

// lines is for a pipe or a file. It prints each change, but only every quarter of the progress.
type lines map[*demoJob]state

func (printed lines) update(j *demoJob) {
	coarse := j.state
	coarse.percent /= 25
	coarse.mustAbort = false
	isFleeting := j.state.status == tasks.Started && (j.state.percent == 0 || j.state.percent == 100)
	if coarse != printed[j] && !isFleeting {
		printed[j] = coarse
		fmt.Printf("  %-11s %3d%%  %s\n", j.Picture, j.state.percent, j.state.describe())
	}
}

func (lines) close() {}

// bars is for a terminal.
type bars struct {
	all  *screen.Bars
	rows map[*demoJob]*screen.Bar
}

func newBars(terminal *screen.Screen, jobs []*demoJob) bars {
	b := bars{terminal.Bars(), map[*demoJob]*screen.Bar{}}
	for _, j := range jobs {
		b.rows[j] = b.all.Add(fmt.Sprintf("  %-10s", j.Picture))
		b.show(j, state{status: tasks.New})
	}
	return b
}

func (b bars) update(j *demoJob) { b.show(j, j.state) }

func (b bars) show(j *demoJob, s state) {
	b.rows[j].Set(int(s.percent), screen.Cell{Text: s.describe(), Colour: s.colour()})
}

func (b bars) close() { b.all.Close() }

func (s state) colour() screen.Colour {
	switch {
	case s.status == tasks.Completed:
		return screen.Green
	case s.mustAbort || s.note == stuckNote:
		return screen.Yellow
	case s.status == tasks.Started:
		return screen.Cyan
	case s.failure != "":
		return screen.Red
	default:
		return screen.Faint
	}
}
