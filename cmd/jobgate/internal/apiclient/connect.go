package apiclient

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/jobgate/jobgate/cmd/jobgate/internal/exit"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/node"
	"github.com/jobgate/jobgate/gateway/access/admintoken"
	"github.com/jobgate/jobgate/gateway/api"
	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/embedded"
	"github.com/jobgate/jobgate/wsdl"
)

// Options replace what the settings say. Each may be empty.
type Options struct {
	URL    string
	CAFile string
	// Token comes from TokenSource, which messages name.
	Token, TokenSource string
}

// Connect finds the gateway and its token. A token that was not given goes only to
// the gateway of the settings: its listen address, or its public URL.
func Connect(ctx context.Context, config *settings.Config, options Options) (*Client, error) {
	own := listenURL(config.Gateway)
	base, err := baseURL(options.URL, own)
	if err != nil {
		return nil, err
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	c := &Client{base: base, token: options.Token, tokenSource: options.TokenSource, http: &http.Client{Transport: transport, CheckRedirect: wsdl.NoRedirects}}
	if base == own {
		transport.Proxy, transport.TLSClientConfig = nil, trustOnly(config.Gateway.TLS.CertFile)
	}
	if options.CAFile != "" {
		if transport.TLSClientConfig, err = trustIssuers(options.CAFile); err != nil {
			return nil, err
		}
	}
	switch {
	case c.token != "":
		return c, nil
	case base != own && !strings.EqualFold(base, config.Gateway.PublicURL):
		return nil, exit.Denied.Errorf("this machine's admin token is not sent to %s, which is neither gateway.listen nor gateway.public_url\n"+
			"Name a file that holds that gateway's token, with --token-file", base)
	}
	return c, c.findToken(ctx, config, base == own)
}

func listenURL(gateway settings.Gateway) string {
	host, port, _ := net.SplitHostPort(gateway.Listen)
	if host == "" || host == "localhost" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	address := url.URL{Scheme: "http", Host: net.JoinHostPort(host, port)}
	if gateway.TLS.CertFile != "" {
		address.Scheme = "https"
	}
	return address.String()
}

func baseURL(given, own string) (string, error) {
	if given == "" {
		return own, nil
	}
	parsed, err := url.Parse(given)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Host == "" || parsed.User != nil || strings.ContainsAny(given, "?#") {
		return "", exit.Usage.Errorf("--gateway needs a URL such as https://jobs.example.com:8181, with no user name, token or query")
	}
	base := strings.TrimSuffix(strings.TrimRight(parsed.String(), "/"), api.Prefix)
	if strings.Replace(base, "//localhost:", "//127.0.0.1:", 1) == own {
		return own, nil
	}
	return base, nil
}

func (c *Client) findToken(ctx context.Context, config *settings.Config, isLocal bool) (err error) {
	if config.Gateway.AdminToken != "" {
		c.token, c.tokenSource = config.Gateway.AdminToken, "gateway.admin_token"
		return nil
	}
	if isLocal && config.Redis.URL == "" {
		// Without its store this gateway is not running, so whoever has the port is another.
		if _, err := embedded.FindURL(config.DataDir); errors.Is(err, embedded.ErrNotRunning) {
			return exit.Unreachable.Errorf("no gateway is running with the data_dir %s\n"+
				"Start one with `jobgate serve`, or name its settings with --config, or its address with --gateway", config.DataDir)
		}
	}
	c.tokenSource = admintoken.File(config)
	if c.token, err = admintoken.Local(config); err == nil {
		return nil
	}
	store, storeErr := node.OpenStore(ctx, config, tasks.Inspect)
	if storeErr == nil {
		defer store.Close()
		c.tokenSource = "the store"
		c.token, storeErr = admintoken.Shared(ctx, store)
	}
	if storeErr != nil {
		return exit.Denied.Errorf("found no admin token: gateway.admin_token is not set; %w; %w\nName a file that holds it, with --token-file", err, storeErr)
	}
	return nil
}

// trustOnly accepts the gateway's own certificate, whose names seldom include its listen address.
func trustOnly(certFile string) *tls.Config {
	return &tls.Config{InsecureSkipVerify: true, VerifyConnection: func(peer tls.ConnectionState) error {
		// Read at each handshake, since a watch can outlast a renewal.
		rest, err := settings.ReadPEM(certFile)
		if err != nil {
			return fmt.Errorf("gateway.tls.cert_file: %w", err)
		}
		for {
			var block *pem.Block
			if block, rest = pem.Decode(rest); block == nil {
				return fmt.Errorf("its certificate is not the one in %s", certFile)
			} else if bytes.Equal(block.Bytes, peer.PeerCertificates[0].Raw) {
				return nil
			}
		}
	}}
}

func trustIssuers(file string) (*tls.Config, error) {
	issuers, err := settings.ReadAuthorities(file)
	if err != nil {
		return nil, exit.Usage.Errorf("--ca-file: %w", err)
	}
	return &tls.Config{RootCAs: issuers}, nil
}
