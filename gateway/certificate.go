package gateway

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/jobgate/jobgate/settings"
)

// certificate follows its files. It reads them again for a handshake, at most once
// a second, since times of change miss swapped links and copies that keep their dates.
type certificate struct {
	files   settings.TLS
	log     *slog.Logger
	current atomic.Pointer[tls.Certificate]

	reloads   rate.Sometimes // also guards lastError
	lastError string
}

// newTLS offers only HTTP/1.1. SOAP clients speak nothing else, and the limits on slow
// callers are set per connection.
func newTLS(files settings.TLS, log *slog.Logger) (*tls.Config, error) {
	first, err := files.KeyPair()
	if err != nil {
		return nil, fmt.Errorf("gateway.tls needs PEM files, with a key that has no passphrase: %w", err)
	}
	c := &certificate{files: files, log: log, reloads: rate.Sometimes{Interval: time.Second}}
	c.current.Store(first)
	return &tls.Config{GetCertificate: c.get, NextProtos: []string{"http/1.1"}}, nil
}

func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.reloads.Do(c.reload)
	return c.current.Load(), nil
}

// reload keeps the last good pair, as while only one of two files is renewed.
func (c *certificate) reload() {
	next, err := c.files.KeyPair()
	if err != nil {
		if c.lastError != err.Error() {
			c.log.Error("keeping the last good certificate", "error", err)
		}
		c.lastError = err.Error()
		return
	}
	c.lastError = ""
	if last := c.current.Swap(next); !slices.EqualFunc(last.Certificate, next.Certificate, slices.Equal) {
		c.log.Info("the certificate has changed", "expires", next.Leaf.NotAfter)
	}
}
