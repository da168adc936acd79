// Package cli is what the commands share: checks of the command line, the
// session of one command, and the reading of flags and files.
package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/jobgate/jobgate/cmd/jobgate/internal/exit"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/screen"
	"github.com/jobgate/jobgate/settings"
)

// UsageError says what is wrong with a command line, and where to read on.
func UsageError(command *cobra.Command, format string, values ...any) error {
	return exit.Usage.Errorf("%w\nSee `%s --help`", fmt.Errorf(format, values...), command.CommandPath())
}

// Words checks how many arguments a command has.
func Words(least, most int, missing string) cobra.PositionalArgs {
	return func(command *cobra.Command, given []string) error {
		if len(given) < least {
			return UsageError(command, "%s", missing)
		} else if len(given) > most {
			return UsageError(command, "%.100q is one argument too many; the form is `%s`", given[most], command.UseLine())
		}
		return nil
	}
}

// NoWords refuses any argument.
var NoWords = Words(0, 0, "")

// LoadConfig reads the settings that --config names.
func LoadConfig(command *cobra.Command) (*settings.Config, error) {
	return settings.Load(command.Flag("config").Value.String())
}

// Session is one run of a command. Results go to Out, and remarks to Aside.
type Session struct {
	*cobra.Command
	Ctx        context.Context
	Config     *settings.Config
	Out, Aside *screen.Screen
}

// InSession makes a RunE.
func InSession(act func(s *Session, words []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, words []string) error {
		if err := checkFlags(command); err != nil {
			return err
		}
		s, err := NewSession(command.Context(), command)
		if err != nil {
			return err
		}
		if err = act(s, words); err != nil && command.Context().Err() != nil {
			return exit.Interrupted.Errorf("interrupted")
		}
		return err
	}
}

// NewSession loads the settings.
func NewSession(ctx context.Context, command *cobra.Command) (*Session, error) {
	config, err := LoadConfig(command)
	return &Session{Command: command, Ctx: ctx, Config: config, Out: screen.New(command.OutOrStdout()), Aside: screen.New(command.ErrOrStderr())}, err
}

// Has reports whether a flag was given.
func (s *Session) Has(flag string) bool { return s.Flags().Changed(flag) }

// Text returns a flag's value.
func (s *Session) Text(flag string) string { return s.Flag(flag).Value.String() }

// Is reports whether a boolean flag is set.
func (s *Session) Is(flag string) bool { return s.Text(flag) == "true" }

// Optional returns nil for a flag that was not given, which is not the same as an empty one.
func (s *Session) Optional(flag string) *string {
	if !s.Has(flag) {
		return nil
	}
	return new(s.Text(flag))
}

// Misuse is UsageError for this command.
func (s *Session) Misuse(format string, values ...any) error {
	return UsageError(s.Command, format, values...)
}

// AtMostOne refuses flags that exclude each other.
func (s *Session) AtMostOne(flags ...string) error {
	if given := slices.DeleteFunc(flags, func(flag string) bool { return !s.Has(flag) }); len(given) > 1 {
		return s.Misuse("give either --%s or --%s", given[0], given[1])
	}
	return nil
}
