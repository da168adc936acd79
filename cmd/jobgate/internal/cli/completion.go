package cli

import (
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/jobgate/jobgate/tasks"
)

// CompleteFlag sets how a shell completes a flag.
func CompleteFlag(command *cobra.Command, flag string, complete cobra.CompletionFunc) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(flag, complete))
}

// IsPlainWord keeps out names that a shell's completion script would expand or run.
func IsPlainWord(name string) bool {
	return name != "" && name[0] != '-' && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.:/@+", r)
	})
}

// CompleteStatuses completes a list of statuses.
func CompleteStatuses(_ *cobra.Command, _ []string, typed string) (choices []string, _ cobra.ShellCompDirective) {
	earlier := typed[:strings.LastIndex(typed, ",")+1]
	for _, status := range tasks.Statuses {
		if choice := earlier + strings.ToLower(string(status)); strings.HasPrefix(strings.ToLower(choice), strings.ToLower(typed)) {
			choices = append(choices, choice)
		}
	}
	return choices, cobra.ShellCompDirectiveNoFileComp
}
