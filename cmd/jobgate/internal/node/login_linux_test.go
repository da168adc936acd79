package node_test

import (
	"bufio"
	"context"
	"log/slog"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/cmd/jobgate/internal/node"
	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/settings"
)

func TestATerminalGetsTheLoginLink(t *testing.T) {
	config := settings.Default()
	config.DataDir, config.Gateway.Listen, config.Gateway.AdminToken = t.TempDir(), "127.0.0.1:0", "0123456789abcdef"
	config.Redis.URL = testbed.StartRedis(t).URL
	server, err := node.Open(t.Context(), node.Gateway, config, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	// A new pseudo-terminal echoes what it is given.
	terminal, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	require.NoError(t, err)
	defer terminal.Close()

	server.OfferLogin(terminal)
	_, err = terminal.WriteString("$")
	require.NoError(t, err)
	shown, err := bufio.NewReader(terminal).ReadString('$')
	require.NoError(t, err)
	assert.Contains(t, shown, "http://"+server.Listener.Addr().String()+"/login#token=")
	assert.NotContains(t, shown, "0123456789abcdef")

	stopped, stop := context.WithCancel(t.Context())
	stop()
	require.NoError(t, server.Run(stopped))
}
