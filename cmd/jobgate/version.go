package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/jobgate/jobgate/cmd/jobgate/internal/cli"
)

// version is for a build that has neither git nor a module version to take it
// from, as in an image: -ldflags "-X main.version=v1.2.3".
var version string

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cli.NoWords,
		Run: func(command *cobra.Command, _ []string) {
			stamped := "(unknown)"
			if build, ok := debug.ReadBuildInfo(); ok {
				stamped = build.Main.Version
			}
			fmt.Fprintf(command.OutOrStdout(), "jobgate %s %s %s/%s\n", cmp.Or(version, stamped), runtime.Version(), runtime.GOOS, runtime.GOARCH)
		},
	}
}
