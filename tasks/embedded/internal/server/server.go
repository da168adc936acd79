// Package server speaks Redis's protocol for a keyspace. It holds back every
// reply and message until the writes before it are on disk.
package server

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/jobgate/jobgate/tasks/embedded/internal/disk"
	"github.com/jobgate/jobgate/tasks/embedded/internal/keyspace"
)

const (
	// maxUnauthenticated bounds the connections that have not given the password. Each
	// is closed when this many more have come.
	maxUnauthenticated = 1024
	maintainEvery      = time.Second
	// retryCompactionAfter keeps a copy that fails from being made again and again.
	retryCompactionAfter = time.Minute
)

// Server serves one file.
type Server struct {
	password string
	memory   int64 // the bytes that the process may use
	log      *slog.Logger
	started  time.Time
	clients  atomic.Int64
	requests chan *request

	// The rest belongs to the goroutine of Run.
	file          *disk.File
	keys          *keyspace.Keyspace
	current       *call
	subscribers   map[string]map[*client]struct{}
	waiters       map[*client][]string
	compactAfter  time.Time
	writeErrorLog rate.Sometimes
}

// New reads a file into a server whose process may use so many bytes of memory.
// Call Run once afterwards.
func New(file *disk.File, memory int64, password string, log *slog.Logger) (*Server, error) {
	s := &Server{
		password: password, memory: memory, log: log, started: time.Now(), requests: make(chan *request), file: file,
		subscribers: map[string]map[*client]struct{}{}, waiters: map[*client][]string{},
		writeErrorLog: rate.Sometimes{Interval: time.Minute},
	}
	if u := s.usage(); u.used > memory/2 {
		// If the system ends the process during the load, nothing else says why.
		log.Warn("the embedded store may be too large to load: if jobgate is killed, start it with more memory and delete jobs",
			"store_mib", u.used>>20, "memory_mib", memory>>20)
	}
	var err error
	s.keys, err = keyspace.Load(file, s.publish)
	return s, err
}

// Run serves until ctx ends or the file is broken. It leaves the listener open.
func (s *Server) Run(ctx context.Context, listener *net.TCPListener) error {
	defer s.keys.Close()
	var connections sync.WaitGroup
	defer connections.Wait()
	// Connections outlive the last batch, so that its replies are sent.
	open, hangUp := context.WithCancel(context.Background())
	defer hangUp()
	defer func() { _ = listener.SetDeadline(time.Unix(1, 0)) }()
	connections.Go(func() { s.accept(open, listener, &connections) })

	ticker := time.NewTicker(maintainEvery)
	defer ticker.Stop()
	for {
		var err error
		select {
		case <-ctx.Done():
			return nil
		case first := <-s.requests:
			err = s.serveBatch(first)
		case <-ticker.C:
			err = s.maintain(ctx)
		}
		if errors.Is(err, disk.ErrBroken) {
			return err
		}
	}
}

// maintain removes expired keys and shrinks the file. It serves clients between the steps of a compaction.
func (s *Server) maintain(ctx context.Context) error {
	s.file.MeasureDisk()
	if err := s.keys.Sweep(); err != nil || time.Now().Before(s.compactAfter) {
		return err
	}
	for ctx.Err() == nil {
		more, err := s.file.Compact()
		if err != nil {
			s.log.Warn("the embedded store could not shrink its file", "error", err)
			s.compactAfter = time.Now().Add(retryCompactionAfter)
		}
		if !more {
			return err
		}
		select {
		case first := <-s.requests:
			if err := s.serveBatch(first); err != nil {
				return err
			}
		default:
		}
	}
	return nil
}

func (s *Server) accept(ctx context.Context, listener net.Listener, connections *sync.WaitGroup) {
	var recent [maxUnauthenticated]atomic.Pointer[net.Conn]
	for i := 0; ; i = (i + 1) % maxUnauthenticated {
		conn, err := listener.Accept()
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return
		} else if err != nil {
			// Out of file descriptors, most likely.
			time.Sleep(50 * time.Millisecond)
			continue
		}
		slot := &recent[i]
		if oldest := slot.Swap(&conn); oldest != nil {
			(*oldest).Close()
		}
		connections.Go(func() {
			defer conn.Close()
			keep := context.AfterFunc(ctx, func() { conn.Close() })
			input, login := s.awaitLogin(conn)
			slot.CompareAndSwap(&conn, nil)
			if keep() && login != nil {
				s.serveClient(ctx, conn, input, login)
			}
		})
	}
}
