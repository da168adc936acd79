package remote

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/jobgate/jobgate/cmd/jobgate/internal/cli"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/screen"
	"github.com/jobgate/jobgate/tasks"
)

const (
	// completionTime is how long a shell may hang on a gateway that does not answer.
	completionTime = time.Second
	// completedIDs is how many of the newest jobs are offered.
	completedIDs = 200
)

func firstOnly(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(command *cobra.Command, words []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(words) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete(command, words, typed)
	}
}

// fromGateway completes with what find offers. Any failure only leaves the list empty.
func fromGateway(find func(s *session, offer func(name, hint string))) cobra.CompletionFunc {
	return func(command *cobra.Command, words []string, typed string) (choices []string, _ cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(context.Background(), completionTime)
		defer cancel()
		taken := slices.Clone(words)
		shared, err := cli.NewSession(ctx, command)
		if s := (&session{Session: shared}); err == nil && s.connect() == nil {
			find(s, func(name, hint string) {
				if cli.IsPlainWord(name) && strings.HasPrefix(tasks.Fold(name), tasks.Fold(typed)) && !slices.Contains(taken, name) {
					taken = append(taken, name)
					choices = append(choices, cobra.CompletionWithDesc(name, hint))
				}
			})
		}
		return choices, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

var completeTypes = fromGateway(func(s *session, offer func(name, hint string)) {
	queues, _ := s.api.Queues(s.Ctx)
	for _, queue := range queues {
		offer(queue.Type, screen.Count(queue.Jobs[tasks.New], "job")+" waiting")
	}
})

var completeMachines = fromGateway(func(s *session, offer func(name, hint string)) {
	fleet, _ := s.api.Fleet(s.Ctx)
	for _, name := range fleet.Paused {
		offer(name, "paused")
	}
	for _, worker := range fleet.Workers {
		offer(worker.Name, screen.Count(len(worker.Jobs), "job")+" running")
	}
})

// completeIDs offers the newest jobs with one of the statuses, or with any if none is given.
func completeIDs(statuses ...tasks.Status) cobra.CompletionFunc {
	query := url.Values{}
	for _, status := range statuses {
		query.Add("status", string(status))
	}
	return fromGateway(func(s *session, offer func(name, hint string)) {
		for page := range s.api.Search(s.Ctx, query, completedIDs) {
			for _, job := range page {
				hint := string(job.Status)
				if cli.IsPlainWord(job.TypeName()) {
					hint += " " + job.TypeName()
				}
				offer(job.ID, hint)
			}
		}
	})
}
