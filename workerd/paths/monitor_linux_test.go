package paths

import (
	"log/slog"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/workerd/files/mounttest"
)

func TestAShareIsOutOfReachWhileItIsNotMounted(t *testing.T) {
	if !mounttest.Isolate(t) {
		return
	}
	share, changed := filepath.Join(t.TempDir(), "share"), make(chan struct{}, 10)
	mounttest.Mount(t, share, "1m")
	m := NewMonitor(slog.New(slog.DiscardHandler), func() { changed <- struct{}{} })
	m.SetMap(Map{{From: "S:", To: share}})
	<-changed
	missing, err := m.Map().Translate(`S:\missing.tif`, "")
	require.NoError(t, err)
	require.NoError(t, m.Check(missing))
	require.NoError(t, m.CheckMissing(missing), "an empty share is the client's problem")

	mounttest.Unmount(t, share)
	require.ErrorIs(t, m.Check(missing), ErrNotMounted)
	<-changed
	problem, all := m.Problem()
	assert.Contains(t, problem, share)
	assert.True(t, all)

	go m.Run(t.Context())
	mounttest.Mount(t, share, "1m")
	<-changed
	problem, _ = m.Problem()
	assert.Empty(t, problem)
}

func TestABareMountPointIsNotTheJobsFault(t *testing.T) {
	m := NewMonitor(slog.New(slog.DiscardHandler), func() {})
	m.SetMap(Map{{From: "S:", To: t.TempDir()}})
	missing, err := m.Map().Translate(`S:\missing.tif`, "")
	require.NoError(t, err)
	assert.ErrorIs(t, m.CheckMissing(missing), ErrNotMounted)
}
