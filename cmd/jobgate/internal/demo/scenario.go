package demo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/jobgate/jobgate/tasks"
)

const (
	pollEvery = 50 * time.Millisecond
	// stuckAfter is how long the client watches a job stand still before it aborts it.
	stuckAfter = time.Second
	// timeout ends a demo whose jobs never do.
	timeout = time.Minute
)

// scenario is the client's side of the demo.
type scenario struct {
	folder string
	client *client
	jobs   []*demoJob
	// crashing and stuck are among the jobs.
	crashing, stuck *demoJob
}

// demoJob is one job of the scenario.
type demoJob struct {
	jobSpec
	pattern pattern

	id        string
	state     state
	changedAt time.Time
}

func newScenario(folder, url string) *scenario {
	s := &scenario{
		folder: folder, client: newClient(url),
		crashing: &demoJob{jobSpec: jobSpec{Picture: "waves.png", Trouble: crash}, pattern: waves},
		stuck:    &demoJob{jobSpec: jobSpec{Picture: "dunes.png", Trouble: stick}, pattern: dunes},
	}
	sound := func(name string, p pattern) *demoJob { return &demoJob{jobSpec: jobSpec{Picture: name}, pattern: p} }
	s.jobs = []*demoJob{
		sound("rings.png", rings), s.crashing, sound("spiral.png", spiral),
		s.stuck, sound("saddle.png", saddle), sound("pools.png", pools),
	}
	return s
}

func (s *scenario) run(ctx context.Context) error {
	fmt.Printf(`jobgate is running at %s

A SOAP client now adds %d jobs. Each shrinks a picture in a process of its own,
%d at a time, slowly enough to watch. One will crash, and one will get stuck.

`, s.client.URL, len(s.jobs), jobsAtOnce)
	folder, err := os.OpenRoot(s.folder)
	if err != nil {
		return err
	}
	defer folder.Close()
	for _, j := range s.jobs {
		if err := writePicture(folder, j.Picture, j.pattern.draw(pictureWidth, pictureHeight)); err != nil {
			return err
		}
	}

	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if err := s.runJobs(ctx); errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("the demo's jobs have not ended after %s", timeout)
	} else if err != nil {
		return err
	}
	if err := s.check(folder); err != nil {
		return fmt.Errorf("the demo went wrong: %w", err)
	}
	s.sumUp()
	return nil
}

func (s *scenario) runJobs(ctx context.Context) (err error) {
	for _, j := range s.jobs {
		if j.id, err = s.client.add(ctx, j.jobSpec); err != nil {
			return err
		}
	}
	view := newDisplay(s.jobs)
	defer view.close()
	// The end of ctx fails the next call.
	for ended := false; !ended; time.Sleep(pollEvery) {
		ended = true
		for _, j := range s.jobs {
			if err := s.follow(ctx, j); err != nil {
				return err
			}
			view.update(j)
			ended = ended && j.state.status.Final()
		}
	}
	return nil
}

func (s *scenario) follow(ctx context.Context, j *demoJob) error {
	now, err := s.client.get(ctx, j.id)
	if err != nil {
		return err
	}
	if now != j.state {
		j.state, j.changedAt = now, time.Now()
	}
	isStuck := j == s.stuck && now.status == tasks.Started && now.percent == troubleAt && time.Since(j.changedAt) > stuckAfter
	if isStuck && !now.mustAbort {
		return s.client.abort(ctx, j.id, "It is stuck.")
	}
	return nil
}

func (s *scenario) sumUp() {
	fmt.Printf(`
Results  %d pictures came back at %dx%d, and each matches its original.
Crash    %s failed once: %q
         Its second attempt completed, with no help from the client.
Abort    %s stood still at %d%%, so the client called AbortJob.
         It stopped, wrote nothing, and was not tried again.
`, len(s.jobs)-1, pictureWidth/factor, pictureHeight/factor, s.crashing.Picture, s.crashing.state.failure, s.stuck.Picture, troubleAt)
}
