package memory

import (
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestLimitsOfTheProcessCount(t *testing.T) {
	// So large that they bind nothing, not even the race detector.
	require.NoError(t, unix.Setrlimit(unix.RLIMIT_DATA, &unix.Rlimit{Cur: 1 << 50, Max: 1 << 50}))
	require.EqualValues(t, 1<<50, processLimit())
	require.NoError(t, unix.Setrlimit(unix.RLIMIT_AS, &unix.Rlimit{Cur: 1 << 50, Max: 1 << 50}))
	require.Less(t, processLimit(), uint64(1<<49))
}

func TestGarbageCollectorKeepsBelowTheLimit(t *testing.T) {
	limit := Limit()
	require.Less(t, limit, int64(1<<48), "no machine has that much")
	require.LessOrEqual(t, debug.SetMemoryLimit(-1), limit)
}
