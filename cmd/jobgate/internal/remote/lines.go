package remote

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/jobgate/jobgate/cmd/jobgate/internal/cli"
	"github.com/jobgate/jobgate/gateway/api"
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
		job, err := api.DecodeJob(line)
		if err != nil {
			return nil, fmt.Errorf(`line %d: %w; each line is one object with any of the keys id, type, user_token and metadata`, number, err)
		}
		job.Type, job.UserToken = cmp.Or(job.Type, defaults.Type), cmp.Or(job.UserToken, defaults.UserToken)
		jobs = append(jobs, job)
	}
	return jobs, nil
}
