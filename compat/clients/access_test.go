package clients_test

import (
	"context"
	"io"
	"net"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/compat/clients/wcf"
	"github.com/jobgate/jobgate/gateway/gatewaytest"
	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/settings"
)

const (
	password    = "pä:ss word"
	short, long = "10", "3000000" // characters of metadata
)

func withUser(config *settings.Config) {
	config.Gateway.JobService.Users = []settings.User{{Name: "scanner", Password: password}}
}

func scans(t *testing.T, g *gatewaytest.Gateway) []string {
	t.Helper()
	ids, err := g.Store.ClientJobs(t.Context(), "scans")
	require.NoError(t, err)
	return ids
}

func TestWCFWithCredentials(t *testing.T) {
	trusted := gatewaytest.Certificate(t)
	t.Setenv("SSL_CERT_FILE", trusted.CertFile)
	// It stops after the client, whose refused connections it would otherwise wait for.
	refusing := gatewaytest.Start(t, withUser)
	host := wcf.Start(t, testbed.Program(t, "pwsh"), read(t, "testdata/Credentials.cs"))

	t.Run("A401AndARetryWithExpectGiveOneJob", func(t *testing.T) {
		for _, length := range []string{short, long} {
			g := gatewaytest.Start(t, withUser)
			url, heard := tap(t, g.URL)
			id := host.Run(t, "Credentials.Add", url+"/JobService.svc", password, length)
			assert.Equal(t, []string{id}, scans(t, g))
			assert.Equal(t, "POST Expect 401 POST Expect 100 200", heard())
		}
	})
	t.Run("ARefusalIsToldAsOne", func(t *testing.T) {
		for _, length := range []string{short, long} {
			assert.Contains(t, host.Run(t, "Credentials.FindRefused", refusing.JobService, "", length), "gateway.job_service.users")
			assert.Contains(t, host.Run(t, "Credentials.FindRefused", refusing.JobService, "wrong", length), "unauthorized")
		}
		assert.Empty(t, scans(t, refusing))
	})
	t.Run("OverTLS", func(t *testing.T) {
		g := gatewaytest.Start(t, withUser, func(c *settings.Config) { c.Gateway.TLS = trusted })
		id := host.Run(t, "Credentials.Add", g.JobService, password, long)
		assert.Equal(t, []string{id}, scans(t, g))

		untrusted := gatewaytest.Start(t, withUser, func(c *settings.Config) { c.Gateway.TLS = gatewaytest.Certificate(t) })
		host.Run(t, "Credentials.FindUntrusted", untrusted.JobService, password, short)
	})
}

// tap passes bytes on unchanged. heard gives the methods, Expect headers and statuses so far.
func tap(t *testing.T, to string) (url string, heard func() string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	record, err := os.Create(t.TempDir() + "/wire")
	require.NoError(t, err)
	var passing sync.WaitGroup
	t.Cleanup(func() { listener.Close(); passing.Wait(); record.Close() })
	pass := func(into, from net.Conn) {
		defer into.Close()
		stop := context.AfterFunc(t.Context(), func() { from.Close() })
		defer stop()
		_, _ = io.Copy(into, io.TeeReader(from, record))
	}
	passing.Go(func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			if gateway, err := net.Dial("tcp", strings.TrimPrefix(to, "http://")); assert.NoError(t, err) {
				passing.Go(func() { pass(gateway, client) })
				passing.Go(func() { pass(client, gateway) })
			}
		}
	})
	return "http://" + listener.Addr().String(), func() string {
		var words []string
		for _, found := range regexp.MustCompile(`(HEAD|POST) /|(Expect): 100|HTTP/1.1 (\d+)`).FindAllStringSubmatch(read(t, record.Name()), -1) {
			words = append(words, strings.Join(found[1:], ""))
		}
		return strings.Join(words, " ")
	}
}
