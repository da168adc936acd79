package cli

import (
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// singleValue is a text flag that notes each value given, where pflag keeps only the last.
type singleValue struct {
	pflag.Value
	given []string
}

func (v *singleValue) Set(text string) error {
	if !slices.Contains(v.given, text) {
		v.given = append(v.given, text)
	}
	return v.Value.Set(text)
}

// RefuseRepeats makes a session refuse two values for one of these text flags.
func RefuseRepeats(flags *pflag.FlagSet) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Value.Type() == "string" {
			flag.Value = &singleValue{Value: flag.Value}
		}
	})
}

// checkFlags refuses what would parse, but not do as it says.
func checkFlags(command *cobra.Command) (err error) {
	command.Flags().Visit(func(flag *pflag.Flag) {
		if value, ok := flag.Value.(*singleValue); ok && len(value.given) > 1 {
			err = UsageError(command, "--%s takes one value, and is given %.100q and %.100q", flag.Name, value.given[0], value.given[1])
		}
	})
	if limit, _ := command.Flags().GetDuration("timeout"); limit < 0 {
		return UsageError(command, "--timeout is %s: expected a time such as 90s, or 0 for none", limit)
	}
	return err
}
