package demo

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/jobgate/jobgate/tasks"
)

// check fails unless every job has ended as the scenario announced.
func (s *scenario) check(folder *os.Root) error {
	var problems []error
	for _, j := range s.jobs {
		if err := j.check(folder); err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", j.Picture, err))
		}
	}
	return errors.Join(problems...)
}

func (j *demoJob) check(folder *os.Root) error {
	status, attempts := tasks.Completed, int64(1)
	switch j.Trouble {
	case crash:
		attempts = 2
	case stick:
		status = tasks.Aborted
	}
	if got := j.state; got.status != status || got.attempts != attempts || (got.failure != "") != (j.Trouble == crash) {
		return fmt.Errorf("expected %s in attempt %d, but it is %s in attempt %d, with the failure %q",
			status, attempts, got.status, got.attempts, got.failure)
	}
	if status == tasks.Aborted {
		if _, err := folder.Stat(j.resultName()); !errors.Is(err, fs.ErrNotExist) {
			return errors.New("it went on working after its abort")
		}
		return nil
	}
	var returned jobSpec
	if err := xml.Unmarshal([]byte(j.state.metadata), &returned); err != nil || returned.Result == "" {
		return fmt.Errorf("its metadata names no result: %q", j.state.metadata)
	}
	result, err := readPicture(folder, returned.Result)
	if err != nil {
		return err
	}
	if err := j.pattern.checkShrunk(result); err != nil {
		return fmt.Errorf("%s: %w", returned.Result, err)
	}
	return nil
}
