//go:build unix

package process

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/jobgate/jobgate/workerd/job"
)

// listener is the socket that JOB_CHANNEL names. It serves one job after another.
type listener struct {
	file     *os.File
	watching sync.WaitGroup

	mu     sync.Mutex
	serve  func(connection int) // nil between jobs
	missed bool                 // a client may have come while serve was nil
}

func socketIn(folder string) string { return filepath.Join(folder, "channel") }

func listen(folder string) (*listener, error) {
	path := socketIn(folder)
	fd, err := newSocket()
	if err != nil {
		return nil, os.NewSyscallError("socket", err)
	}
	l := &listener{file: pollable(fd)}
	if err = syscall.Bind(fd, &syscall.SockaddrUnix{Name: path}); err == nil {
		// The job may have become another user. Clients are checked as they come.
		err = errors.Join(syscall.Chmod(path, 0o666), syscall.Listen(fd, syscall.SOMAXCONN))
	}
	if err != nil {
		l.close()
		return nil, &os.PathError{Op: "listen", Path: path, Err: err}
	}
	l.watching.Go(func() {
		onReadable(l.file, func() {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.accept()
		})
	})
	return l, nil
}

func (*listener) variables(folder string) []string {
	return []string{job.EnvChannel + "=" + socketIn(folder)}
}

func (*listener) exists(folder string) bool {
	info, err := os.Lstat(socketIn(folder))
	return err == nil && info.Mode().Type() == os.ModeSocket
}

func (l *listener) attach(serve func(connection int)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.serve = serve; l.missed {
		l.accept()
	}
}

// detach first serves those who wait: they came for this job, not the next.
func (l *listener) detach() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.accept()
	l.serve = nil
}

func (l *listener) accept() {
	if l.missed = l.serve == nil; l.missed {
		return
	}
	control(l.file, func(fd uintptr) {
		for {
			connection, err := acceptSocket(int(fd))
			if err == nil {
				l.serve(connection)
			} else if !errors.Is(err, syscall.ECONNABORTED) {
				return
			}
		}
	})
}

func (l *listener) close() {
	l.file.Close()
	l.watching.Wait()
}

// onReadable calls notify at once, and then whenever something arrives, until the file is closed.
func onReadable(file *os.File, notify func()) {
	if raw, err := file.SyscallConn(); err == nil {
		_ = raw.Read(func(uintptr) bool { notify(); return false })
	}
}
