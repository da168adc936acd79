// Package transfer has the commands import and export, which work on the store
// itself and not through a gateway.
package transfer

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/jobgate/jobgate/cmd/jobgate/internal/cli"
)

// Commands returns import and export.
func Commands() []*cobra.Command { return []*cobra.Command{importCommand(), exportCommand()} }

// session is one run of either.
type session struct{ *cli.Session }

func inSession(act func(s *session, words []string) error) func(*cobra.Command, []string) error {
	return cli.InSession(func(s *cli.Session, words []string) error { return act(&session{s}, words) })
}

// types reads a --type that may be repeated.
func (s *session) types() []string {
	return s.Flag("type").Value.(interface{ GetSlice() []string }).GetSlice()
}

func (s *session) oneOf(flag string, values ...string) error {
	if s.Has(flag) && !slices.Contains(values, s.Text(flag)) {
		return s.Misuse("--%s is %.100q: expected %s", flag, s.Text(flag), strings.Join(values, " or "))
	}
	return nil
}
