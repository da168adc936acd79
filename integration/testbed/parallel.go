package testbed

import (
	"flag"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"testing"
)

// Tests with real parts mostly wait, so more of them run at once than there are cores, unless -parallel says otherwise.
func init() {
	if !testing.Testing() {
		return
	}
	perCore := 4
	if hasRaceDetector() {
		perCore = 2
	}
	testing.Init()
	_ = flag.Set("test.parallel", strconv.Itoa(min(perCore*runtime.GOMAXPROCS(0), 16)))
}

func hasRaceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
