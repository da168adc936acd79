package apiclient

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/gateway/access/admintoken"
	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/admin"
)

func TestTheAdminTokenIsFoundInTheSettingsTheFileOrTheStore(t *testing.T) {
	config := settings.Default()
	config.DataDir, config.Redis.URL = t.TempDir(), testbed.StartRedis(t).URL
	found := func() string {
		client, err := Connect(t.Context(), config, Options{})
		require.NoError(t, err)
		return client.token
	}
	_, err := Connect(t.Context(), config, Options{})
	require.ErrorContains(t, err, admintoken.File(config), "a command never makes a token")

	store, err := tasks.Open(t.Context(), config.Redis.URL, tasks.DefaultLimits)
	require.NoError(t, err)
	defer store.Close()
	_, err = admin.Of(store).ShareAdminToken(t.Context(), "from the store", false)
	require.NoError(t, err)
	require.Equal(t, "from the store", found())
	require.NoError(t, os.WriteFile(admintoken.File(config), []byte("from the file\r\n"), 0o600))
	require.Equal(t, "from the file", found())
	config.Gateway.AdminToken = "from the settings"
	require.Equal(t, "from the settings", found())
}
