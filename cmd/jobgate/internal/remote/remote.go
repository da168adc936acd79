// Package remote has the commands that call a gateway: jobs, workers and schedules.
package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/jobgate/jobgate/cmd/jobgate/internal/apiclient"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/cli"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/exit"
)

// Commands returns the three groups of commands.
func Commands() []*cobra.Command {
	return []*cobra.Command{jobsCommand(), workersCommand(), schedulesCommand()}
}

func jobsCommand() *cobra.Command {
	return gatewayGroup("jobs", "Add, find, follow and control jobs",
		addCommand(), listCommand(), showCommand(), logsCommand(), watchCommand(), abortCommand(), resetCommand(), deleteCommand())
}

// gatewayGroup gathers commands that call a gateway.
func gatewayGroup(name, short string, members ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{Use: name, Short: short, SuggestionsMinimumDistance: 2}
	group.RunE = func(_ *cobra.Command, words []string) error {
		if len(words) == 0 {
			return group.Help()
		}
		if near := group.SuggestionsFor(words[0]); len(near) > 0 {
			return exit.Usage.Errorf("unknown command %.100q\nDid you mean `%s %s`?", words[0], group.CommandPath(), near[0])
		}
		return cli.UsageError(group, "unknown command %.100q", words[0])
	}
	flags := group.PersistentFlags()
	flags.String("gateway", "", "the gateway's `URL` (default: gateway.listen of the settings)")
	flags.String("token-file", "", "a `FILE` that holds the gateway's admin token")
	flags.String("ca-file", "", "a PEM `FILE` with the issuer of the gateway's certificate")
	flags.Bool("json", false, "print JSON, one object a line")
	cli.RefuseRepeats(flags)
	for _, member := range members {
		cli.RefuseRepeats(member.Flags())
		group.AddCommand(member)
	}
	return group
}

// session is one command's run against a gateway.
type session struct {
	*cli.Session
	api *apiclient.Client
}

// inSession makes a RunE. The action calls connect once it has found no mistake in its arguments.
func inSession(act func(s *session, words []string) error) func(*cobra.Command, []string) error {
	return cli.InSession(func(s *cli.Session, words []string) error { return act(&session{Session: s}, words) })
}

// forEachName makes the RunE of a command whose words name machines or schedules.
func forEachName(kind string, act func(s *session, name string) error) func(*cobra.Command, []string) error {
	return inSession(func(s *session, names []string) error {
		if slices.ContainsFunc(names, func(name string) bool { return strings.TrimSpace(name) == "" }) {
			return s.Misuse("a %s's name is empty", kind)
		}
		err := s.connect()
		for i := 0; i < len(names) && err == nil; i++ {
			err = act(s, names[i])
		}
		return err
	})
}

func (s *session) connect() (err error) {
	options := apiclient.Options{URL: s.Text("gateway"), CAFile: s.Text("ca-file"), TokenSource: s.Text("token-file")}
	// An unset variable must not send a command to this machine's gateway.
	if s.Has("gateway") && options.URL == "" {
		return s.Misuse("--gateway is empty")
	}
	if s.Has("token-file") {
		if options.Token, err = s.readText(options.TokenSource); err != nil {
			return err
		}
		if options.Token = strings.TrimSpace(options.Token); strings.ContainsAny(options.Token, " \r\n") {
			return s.Misuse("--token-file: %s must hold the token and nothing else", options.TokenSource)
		}
	}
	s.api, err = apiclient.Connect(s.Ctx, s.Config, options)
	return err
}

// withinTimeout runs a wait for at most the time of --timeout.
func (s *session) withinTimeout(wait func() error) error {
	limit, _ := s.Flags().GetDuration("timeout")
	if limit == 0 {
		return wait()
	}
	var cancel context.CancelFunc
	s.Ctx, cancel = context.WithTimeout(s.Ctx, limit)
	defer cancel()
	err := wait()
	if errors.Is(err, context.DeadlineExceeded) && s.Ctx.Err() != nil {
		return exit.TimedOut.Errorf("stopped waiting after %s; no job was changed by that", limit)
	}
	return err
}

func addTimeoutFlag(command *cobra.Command) {
	command.Flags().Duration("timeout", 0, "stop waiting after this `TIME`, such as 90s or 2h; jobs go on")
}

const missingID = "name a job by its id; `jobgate jobs list` shows them"

// explainID adds the id to an error about a job, unless it says that already.
func explainID(id string, err error) error {
	if err != nil && exit.CodeOf(err) != exit.NotFound {
		err = fmt.Errorf("job %.100q: %w", id, err)
	}
	return err
}
