// Package limits runs an HTTP/1 server, and bounds what callers can take of it: connections,
// the memory of their messages, and time. Nobody is cut off for the sake of others until one
// of those runs short, and then never while the server is working on their call.
package limits

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net"
	"net/http"
	"runtime/debug"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/jobgate/jobgate/settings"
)

const (
	// Timeout is the time that a client gets for a header, and for each chunk of a
	// message. So a long message on a slow line gets through, and a stalled one does not.
	Timeout = 30 * time.Second
	// ChunkSize is that many bytes.
	ChunkSize = 256 << 10
	// shortTimeout replaces Timeout while memory is short.
	shortTimeout = 3 * time.Second
	// writeTimeout covers the work on a request and its reply. A handler that streams extends it.
	writeTimeout = 2 * time.Minute
	// idleTimeout outlasts the 100 s for which .NET Framework keeps a connection.
	// WCF does not retry a call whose connection closes under it.
	idleTimeout    = 3 * time.Minute
	maxHeaderBytes = 64 << 10
)

// Server is an HTTP/1 server under limits.
type Server struct {
	Handler http.Handler
	TLS     *tls.Config // nil for plain HTTP
	Limits  settings.Limits
	// Grace is the time that calls in progress get when the server stops.
	Grace time.Duration
	Log   *slog.Logger
}

// Serve answers on a listener, which it closes. When ctx ends, it returns nil once every handler has.
func (s Server) Serve(ctx context.Context, inner net.Listener) error {
	limited := newListener(inner, s.Limits, s.Log)
	var outer net.Listener = limited
	if s.TLS != nil {
		outer = tls.NewListener(limited, s.TLS)
	}
	server := &http.Server{
		Handler:        http.HandlerFunc(s.handle),
		ReadTimeout:    Timeout,
		WriteTimeout:   writeTimeout,
		IdleTimeout:    idleTimeout,
		MaxHeaderBytes: maxHeaderBytes,
		ErrorLog:       log.New(&pacedLog{s.Log, rate.Sometimes{First: 10, Interval: time.Minute}}, "", 0),
		ConnState:      limited.track,
		ConnContext: func(ctx context.Context, c net.Conn) context.Context {
			return context.WithValue(ctx, connKey{}, unwrap(c))
		},
	}
	served := make(chan error, 1)
	go func() { served <- server.Serve(outer) }()
	defer limited.closeAll()
	for ticks := time.Tick(shortTimeout / 3); ; {
		select {
		case <-ticks:
			limited.cutStalled()
		case err := <-served:
			s.stop(server)
			return fmt.Errorf("serving on %s: %w", inner.Addr(), err)
		case <-ctx.Done():
			s.stop(server)
			<-served
			return nil
		}
	}
}

func (s Server) stop(server *http.Server) {
	grace, cancel := context.WithTimeout(context.Background(), s.Grace)
	defer cancel()
	if errors.Is(server.Shutdown(grace), context.DeadlineExceeded) && s.Grace > 0 {
		s.Log.Warn("cut off the calls that outlasted the stop", "grace", s.Grace)
	}
}

// handle notes that a request's header has arrived. ReadBody notes the same of its body.
func (s Server) handle(w http.ResponseWriter, r *http.Request) {
	if r.ContentLength == 0 {
		connOf(r).phase.Store(inHandler)
	} else {
		connOf(r).phase.Store(inBody)
	}
	// In the paced log, a flood of bad handshakes could hide a panic.
	defer func() {
		if cause := recover(); cause != nil {
			if cause != http.ErrAbortHandler { //nolint:errorlint // net/http compares it likewise
				s.Log.Error("a handler panicked", "cause", cause, "stack", string(debug.Stack()))
			}
			panic(http.ErrAbortHandler)
		}
	}()
	s.Handler.ServeHTTP(w, r)
}

// pacedLog takes net/http's own messages, which anybody can cause with a bad TLS handshake.
type pacedLog struct {
	log       *slog.Logger
	sometimes rate.Sometimes
}

func (l *pacedLog) Write(line []byte) (int, error) {
	l.sometimes.Do(func() { l.log.Warn(strings.TrimSpace(string(line))) })
	return len(line), nil
}
