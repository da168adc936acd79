package gateway_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/gateway/gatewaytest"
	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/settings"
)

// trusting returns a client that accepts only the certificate that is in the file now.
func trusting(t *testing.T, files settings.TLS) *http.Client {
	t.Helper()
	certificate, err := os.ReadFile(files.CertFile)
	require.NoError(t, err)
	roots := x509.NewCertPool()
	require.True(t, roots.AppendCertsFromPEM(certificate))
	return &http.Client{Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: roots}}, CheckRedirect: web.CheckRedirect}
}

func TestUnderTLSAddressesSayHTTPSAndTheCookieIsSecure(t *testing.T) {
	t.Parallel()
	files := gatewaytest.Certificate(t)
	g, client := gatewaytest.Start(t, func(c *settings.Config) { c.Gateway.TLS = files }), trusting(t, files)
	document, err := client.Get(g.JobService + "?wsdl")
	require.NoError(t, err)
	defer document.Body.Close()
	text, err := io.ReadAll(document.Body)
	require.NoError(t, err)
	assert.Contains(t, string(text), `<soap:address location="https://127.0.0.1:`)

	login, err := client.PostForm(g.URL+"/login", url.Values{"token": {g.AdminToken}})
	require.NoError(t, err)
	defer login.Body.Close()
	require.Len(t, login.Cookies(), 1)
	assert.True(t, login.Cookies()[0].Secure)

	for range 30 {
		get(t, strings.Replace(g.URL, "https", "http", 1)).is(t, http.StatusBadRequest, "HTTPS server")
	}
	g.Stop()
	assert.InDelta(t, 10, strings.Count(g.Log(), "handshake"), 5, "the log is paced")
}

func TestARenewedCertificateAppliesOnceItsPairIsWhole(t *testing.T) {
	t.Parallel()
	files, renewed := gatewaytest.Certificate(t), gatewaytest.Certificate(t)
	g := gatewaytest.Start(t, func(c *settings.Config) { c.Gateway.TLS = files })
	old, current := trusting(t, files), trusting(t, renewed)
	connects := func(client *http.Client) bool {
		response, err := client.Get(g.URL + "/healthz")
		return err == nil && response.Body.Close() == nil
	}
	require.False(t, connects(current))

	require.NoError(t, os.Rename(renewed.CertFile, files.CertFile))
	testbed.Until(t, "the gateway has logged the bad certificate", func() bool {
		return assert.True(t, connects(old)) && strings.Contains(g.Log(), "keeping the last good certificate")
	})

	require.NoError(t, os.Rename(renewed.KeyFile, files.KeyFile))
	testbed.Until(t, "the new certificate is served", func() bool { return connects(current) })
	assert.False(t, connects(old))
	assert.Equal(t, 1, strings.Count(g.Log(), "the certificate has changed"))
}

func TestCertificatesSavedOnWindowsLoad(t *testing.T) {
	t.Parallel()
	files := gatewaytest.Certificate(t)
	client := trusting(t, files)
	for path, start := range map[string]string{files.CertFile: "\uFEFF", files.KeyFile: "friendlyName: M\xfcller\n"} {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(path, []byte(strings.ReplaceAll(start+string(content), "\n", "\r\n")), 0o600))
	}
	response, err := client.Get(gatewaytest.Start(t, func(c *settings.Config) { c.Gateway.TLS = files }).URL + "/healthz")
	require.NoError(t, err)
	assert.NoError(t, response.Body.Close())
}

func TestABadCertificateStopsTheStart(t *testing.T) {
	t.Parallel()
	good, config, newGateway := gatewaytest.Certificate(t), settings.Default(), maker(t)
	for cause, files := range map[string]settings.TLS{
		"absent.pem":     {CertFile: "absent.pem", KeyFile: good.KeyFile},
		"switched":       {CertFile: good.KeyFile, KeyFile: good.CertFile},
		"does not match": {CertFile: good.CertFile, KeyFile: gatewaytest.Certificate(t).KeyFile},
	} {
		config.Gateway.TLS = files
		_, err := newGateway(config, quiet)
		require.ErrorContains(t, err, "gateway.tls")
		require.ErrorContains(t, err, cause)
	}
}

func TestClearTextBeyondLoopbackGetsAWarning(t *testing.T) {
	t.Parallel()
	stopped, stop := context.WithCancel(t.Context())
	stop()
	newGateway := maker(t)
	warns := func(address string, files settings.TLS) bool {
		var log bytes.Buffer
		config := settings.Default()
		config.Gateway.JobService.Users, config.Gateway.TLS = scanners, files
		g, err := newGateway(config, slog.New(slog.NewTextHandler(&log, nil)))
		require.NoError(t, err)
		require.NoError(t, g.Serve(stopped, newPipes(&net.TCPAddr{IP: net.ParseIP(address), Port: 8181})))
		return strings.Contains(log.String(), "clear text")
	}
	assert.True(t, warns("192.0.2.1", settings.TLS{}))
	assert.False(t, warns("192.0.2.1", gatewaytest.Certificate(t)))
	assert.False(t, warns("127.0.0.1", settings.TLS{}))
}
