//go:build unix

package job

import (
	"fmt"
	"io"
	"os"
	"syscall"
)

// envSocket holds the inode number of the socket that is the report channel.
const envSocket = "JOB_SOCKET"

// SocketVariable returns the NAME=value that jobgate puts in a job's
// environment to identify the socket that the job gets as descriptor 3.
// Job programs have no use for it.
func SocketVariable(fd int) (string, error) {
	var info syscall.Stat_t
	if err := syscall.Fstat(fd, &info); err != nil {
		return "", err
	}
	if info.Mode&syscall.S_IFMT != syscall.S_IFSOCK {
		return "", syscall.ENOTSOCK
	}
	return fmt.Sprintf("%s=%d", envSocket, info.Ino), nil
}

const channelDescriptor = 3

// openForReports returns descriptor 3 if that is the channel, and else connects
// to JOB_CHANNEL. In that case confirm waits until the worker has taken what was
// written, so that a refusal is seen and no later report overtakes these.
func openForReports() (channel *os.File, confirm func() error, err error) {
	if expected := os.Getenv(envSocket); expected != "" {
		if actual, _ := SocketVariable(channelDescriptor); actual == envSocket+"="+expected {
			// The copy stays blocking: that flag is shared with the script that may have run us.
			channel, err = newFile(func() (int, error) { return syscall.Dup(channelDescriptor) })
			return channel, nil, err
		}
	}
	path := os.Getenv(EnvChannel)
	if path == "" {
		return nil, nil, fmt.Errorf("%w; whatever runs it within a job must pass on %s or descriptor 3 (sudo needs --preserve-env=%[2]s)", ErrNoJob, EnvChannel)
	}
	if channel, err = connect(path); err != nil {
		return nil, nil, err
	}
	return channel, func() error {
		_ = syscall.Shutdown(int(channel.Fd()), syscall.SHUT_WR) // the read says what is wrong
		_, err := io.Copy(io.Discard, channel)
		return err
	}, nil
}

// connect does without package net, which would slow the start of every job.
func connect(path string) (*os.File, error) {
	channel, err := newFile(func() (int, error) { return syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0) })
	if err != nil {
		return nil, err
	}
	if err := syscall.Connect(int(channel.Fd()), &syscall.SockaddrUnix{Name: path}); err != nil {
		channel.Close()
		return nil, fmt.Errorf("cannot open the report channel %s: %w", path, err)
	}
	return channel, nil
}

func newFile(open func() (int, error)) (*os.File, error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fd, err := open()
	if err != nil {
		return nil, fmt.Errorf("cannot open the report channel: %w", err)
	}
	syscall.CloseOnExec(fd)
	return os.NewFile(uintptr(fd), "report channel"), nil
}

// takeChannel keeps descriptor 3 from this process's children, which could read
// a stop line that is meant for it. They can use JOB_CHANNEL.
func takeChannel() (io.Reader, io.Writer, error) {
	channel, confirm, err := openForReports()
	if err != nil {
		return nil, nil, err
	}
	if inherited := confirm == nil; inherited {
		syscall.CloseOnExec(channelDescriptor)
	}
	return channel, channel, nil
}
