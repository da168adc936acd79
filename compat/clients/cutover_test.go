package clients_test

import (
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/compat/clients/wcf"
	"github.com/jobgate/jobgate/compat/cutover"
	"github.com/jobgate/jobgate/gateway"
	"github.com/jobgate/jobgate/gateway/audit"
	"github.com/jobgate/jobgate/gateway/gatewaytest"
	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/integration/testbed/oldserver"
	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/admin"
)

// frontGateway is a gateway that a test can put in front of an old server.
type frontGateway struct {
	*gateway.Gateway
	t     *testing.T
	store *tasks.Store
	url   string
}

const storeIdentity = "the front's store"

func startFront(t *testing.T, store *tasks.Store) frontGateway {
	server, err := gateway.New(settings.Default(), store, func() string { return "unused" }, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	server.Identify(storeIdentity)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	served := make(chan error)
	go func() { served <- server.Serve(t.Context(), listener) }()
	t.Cleanup(func() { assert.NoError(t, <-served) })
	return frontGateway{server, t, store, "http://" + listener.Addr().String() + "/JobService.svc"}
}

// standBefore leaves all types but some on the old server, and returns the gateway's own address.
func (g frontGateway) standBefore(old string, moved ...string) string {
	legacy := settings.Legacy{URL: old, Types: []string{"*"}, Except: moved, Timeout: testbed.Timeout}
	front, err := cutover.New(legacy, g.store, storeIdentity, slog.New(slog.NewTextHandler(g.t.Output(), nil)), audit.Caller)
	require.NoError(g.t, err)
	g.t.Cleanup(front.Close)
	g.Divert(front)
	return g.url
}

// aCutoverIsNotSeen runs the scenarios with Ocr on the old server, and the types that they
// mix it with on the gateway. They expect jobgate's own rules, so a second one plays that server.
func aCutoverIsNotSeen(t *testing.T, host *wcf.Host, scenarios []string) {
	store := gatewaytest.Start(t).Store
	url := startFront(t, store).standBefore(gatewaytest.Start(t).JobService, "Other", "A", "Pdf")
	for _, scenario := range scenarios {
		if name := strings.TrimPrefix(scenario, "Behaviour."); name != "ARequestPastTheLimitIsAnsweredRatherThanCutOff" {
			t.Run(name, func(t *testing.T) { host.Run(t, scenario, url, "Buffered") })
		}
	}
	queues, err := admin.Of(store).Queues(t.Context())
	require.NoError(t, err)
	assert.Len(t, queues, 3, "only the types that have moved are in the store")
}

func theOldServersTimesPrintAsTheyDidThere(t *testing.T, host *wcf.Host) {
	old := oldserver.Start(t)
	id := old.Add(tasks.NewJob{Type: new("Ocr")})
	old.SetStarted(id)
	old.SetCompleted(id, "")
	row, front := old.Row(id), startFront(t, gatewaytest.Start(t).Store).standBefore(old.URL)
	printed := host.Run(t, "Steps.PrintTimes", front, id)
	assert.Equal(t, host.Run(t, "Steps.PrintTimes", old.URL, id), printed)
	assert.Regexp(t, "^"+row.AddedAt.Format("15:04")+" .* "+row.UpdatedAt.Format("15:04")+"$", printed)
}

func faultsOfACutoverAreTyped(t *testing.T, host *wcf.Host) {
	store := gatewaytest.Start(t).Store
	front := startFront(t, store)
	fault := func(old string) string { return host.Run(t, "Cutover.FailToAdd", front.standBefore(old)) }

	strict := gatewaytest.Start(t, func(config *settings.Config) { config.Limits.Metadata = 10 })
	assert.Equal(t, "Client 4 more than 10 bytes of metadata (limits.metadata)", fault(strict.JobService))
	strict.Stop()
	assert.Regexp(t, "^Server 101 the old server gave no answer;", fault(strict.JobService))

	crashing := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer crashing.Close()
	assert.Regexp(t, "^Server 102 .* may have made the change", fault(crashing.URL))

	assert.Regexp(t, "^Server 101 legacy.url leads back", fault(front.url), "the gateway itself")
	assert.Regexp(t, "^Server 101 legacy.url leads back", fault(startFront(t, store).url), "another gateway of its store")
}
