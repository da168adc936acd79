package remote

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	strictjson "github.com/go-json-experiment/json"

	"github.com/jobgate/jobgate/cmd/jobgate/internal/cli"

	"github.com/jobgate/jobgate/tasks"
)

func (s *session) readText(name string) (string, error) {
	return cli.ReadText(s.Ctx, s.InOrStdin(), name, s.Config.Limits.Request)
}

// parseJobLines reads a job from each line that is not blank.
func parseJobLines(text string, defaults tasks.NewJob, most int) (jobs []tasks.NewJob, err error) {
	number := 0
	for line := range strings.Lines(text) {
		number++
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		if len(jobs) == most {
			return nil, &tasks.LimitError{What: "jobs in a batch", Limit: most, Setting: "limits.batch"}
		}
		job, err := parseJobLine(line)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		job.Type, job.UserToken = cmp.Or(job.Type, defaults.Type), cmp.Or(job.UserToken, defaults.UserToken)
		jobs = append(jobs, job)
	}
	return jobs, nil
}

func parseJobLine(line string) (job tasks.NewJob, err error) {
	decoder := json.NewDecoder(strings.NewReader(line))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&job)
	mismatch, isMismatch := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case line[0] != '{' || errors.Is(err, io.ErrUnexpectedEOF) || err == nil && decoder.InputOffset() < int64(len(line)):
		return job, errors.New(`expected one whole object and nothing else, such as {"type":"Ocr","metadata":"…"}`)
	case isMismatch:
		return job, fmt.Errorf("%q must be a string, not %.50s", mismatch.Field, mismatch.Value)
	case err != nil:
		return job, fmt.Errorf("%.200w; a job has the keys id, type, user_token and metadata", err)
	}
	// encoding/json would keep the last of a repeated key, and replace a lone surrogate.
	if err := strictjson.Unmarshal([]byte(line), new(tasks.NewJob), strictjson.MatchCaseInsensitiveNames(true)); err != nil {
		return job, fmt.Errorf("%.200w", err)
	}
	return job, nil
}
