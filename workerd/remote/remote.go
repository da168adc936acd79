// Package remote is the job store as a worker daemon sees it through a gateway's
// WorkerService.svc, with no access to Redis.
package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/workers"
	"github.com/jobgate/jobgate/wsdl"
)

const (
	serviceFile = "WorkerService.svc"
	// callTimeout bounds a call on a dead connection, and is ample for the largest job.
	callTimeout = time.Minute
	// waitSeconds is below the idle timeouts of common proxies.
	waitSeconds = 20
)

// Store has the methods of tasks.Store that a daemon needs.
type Store struct {
	client  wsdl.Client
	address string // without credentials
	limits  tasks.Limits

	mu sync.Mutex
	// watched are the runs in progress whose daemon has not been told to stop them.
	watched map[string]bool
}

// New returns the store behind a gateway's base URL. A name and password in the
// URL are sent as Basic credentials.
func New(gatewayURL string, limits tasks.Limits) (*Store, error) {
	service, err := url.Parse(gatewayURL)
	if err != nil {
		return nil, errors.New("the gateway's address is not a URL")
	}
	if !strings.HasSuffix(strings.ToLower(service.Path), strings.ToLower(serviceFile)) {
		service = service.JoinPath(serviceFile)
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	// Each running job and each idle type keeps a connection busy.
	transport.MaxIdleConnsPerHost = transport.MaxIdleConns
	client := &http.Client{
		Transport: transport, Timeout: callTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return &Store{
		client:  wsdl.Client{URL: service.String(), Contract: wsdl.WorkerService(wsdl.JobProcessor), HTTP: client},
		address: service.Redacted(), limits: limits, watched: map[string]bool{},
	}, nil
}

// Close closes the idle connections.
func (s *Store) Close() error {
	s.client.HTTP.CloseIdleConnections()
	return nil
}

// Limits returns the daemon's own limits. The gateway may have others.
func (s *Store) Limits() tasks.Limits { return s.limits }

// Ping reports whether the gateway lets this machine in and reaches its store.
func (s *Store) Ping(ctx context.Context) error {
	_, err := s.call(ctx, "CheckRuns")
	return err
}

// call returns an operation's result. Its error is tasks.ErrUnavailable unless
// sending the same again cannot help: a gateway whose store is away answers with no fault.
func (s *Store) call(ctx context.Context, operation string, members ...wsdl.Value) (wsdl.Value, error) {
	results, err := s.client.Call(ctx, operation, wsdl.Record("request", members...))
	if err == nil {
		return results.Get(operation + "Result"), nil
	}
	kind := tasks.ErrUnavailable
	if fault, ok := errors.AsType[*wsdl.Fault](err); ok && fault.Code == wsdl.ClientFault {
		kind = tasks.ErrInvalid
	} else if ok {
		kind = tasks.ErrRefused
	} else if status, ok := errors.AsType[*wsdl.StatusError](err); ok && status.Code == http.StatusRequestEntityTooLarge {
		kind = tasks.ErrInvalid
	}
	return wsdl.Value{}, fmt.Errorf("%w: %s: %w", kind, s.address, err)
}

// Heartbeat is workers.Store.Heartbeat.
func (s *Store) Heartbeat(ctx context.Context, state workers.Worker, lasts time.Duration, settingsVersion string) (workers.HeartbeatReply, error) {
	daemon, err := json.Marshal(state)
	if err != nil {
		return workers.HeartbeatReply{}, err
	}
	result, err := s.call(ctx, "SendHeartbeat", wsdl.String("Daemon", string(daemon)),
		wsdl.Int("LastsSeconds", int64(lasts/time.Second)), wsdl.String("SettingsVersion", settingsVersion))
	return workers.HeartbeatReply{
		Paused:          result.Get("IsPaused").Bool(),
		SettingsVersion: result.Get("SettingsVersion").Text(),
		Settings:        []byte(result.Get("Settings").Text()),
	}, err
}

// NameTypes is workers.Store.NameTypes.
func (s *Store) NameTypes(ctx context.Context, jobTypes []string) error {
	_, err := s.call(ctx, "NameJobTypes", wsdl.Strings("JobTypes", jobTypes))
	return err
}
