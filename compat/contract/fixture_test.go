package contract_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/compat/contract"
	"github.com/jobgate/jobgate/gateway/gatewaytest"
	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/workers"
	"github.com/jobgate/jobgate/wsdl"
)

const bareWSDL = "testdata/bare/WorkerService.wsdl"

func load(t *testing.T, site string) *settings.Config {
	t.Helper()
	config, err := settings.Load(filepath.Join("testdata", site, "config.yaml"))
	require.NoError(t, err)
	return config
}

func serve(t *testing.T, config *settings.Config, changes ...func(*settings.Config)) *gatewaytest.Gateway {
	t.Helper()
	adopted, err := contract.Adopt(config.Gateway.WorkerService)
	require.NoError(t, err)
	g := gatewaytest.StartAs(t, adopted, append(changes, func(c *settings.Config) { c.Gateway = config.Gateway })...)
	if config.Workers != nil {
		require.NoError(t, workers.Of(g.Store).PublishSettings(t.Context(), config.Workers.Encode(), true))
	}
	return g
}

func addJob(t *testing.T, g *gatewaytest.Gateway) (id string) {
	t.Helper()
	ids, err := g.Store.Add(t.Context(), tasks.NewJob{Type: new("Ocr"), Metadata: new("in")})
	require.NoError(t, err)
	return ids[0]
}

func job(t *testing.T, g *gatewaytest.Gateway, id string) *tasks.Job {
	t.Helper()
	found, err := g.Store.Get(t.Context(), id)
	require.NoError(t, err)
	return found
}

func text(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func save(t *testing.T, folder, name, content string) (path string) {
	t.Helper()
	path = filepath.Join(folder, name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// edited saves a document with each old text replaced by the new one after it.
func edited(t *testing.T, document string, changes ...string) (path string) {
	t.Helper()
	for i := 0; i < len(changes); i += 2 {
		require.Contains(t, document, changes[i])
		document = strings.ReplaceAll(document, changes[i], changes[i+1])
	}
	return save(t, t.TempDir(), "edited.wsdl", document)
}

func mustRead(t *testing.T, where string) *wsdl.Contract {
	t.Helper()
	read, err := contract.Read(t.Context(), where)
	require.NoError(t, err)
	return read
}

func document(c *wsdl.Contract, query string) string {
	content, _ := c.Document("http://127.0.0.1:1/Old.svc", query)
	return string(content)
}
