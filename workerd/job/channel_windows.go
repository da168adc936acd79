package job

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"time"
)

// openForReports gives no confirm, since a write returns only once the worker has read it.
func openForReports() (channel *os.File, confirm func() error, err error) {
	channel, err = openChannel(os.O_WRONLY)
	return channel, nil, err
}

// takeChannel opens the pipe twice, because Windows lets a waiting read hold up
// the writes on its handle. Every reader gets every line, so children that open
// the pipe take nothing away.
func takeChannel() (io.Reader, io.Writer, error) {
	fromWorker, err := openChannel(os.O_RDONLY)
	if err != nil {
		return nil, nil, err
	}
	toWorker, err := openChannel(os.O_WRONLY)
	if err != nil {
		fromWorker.Close()
		return nil, nil, err
	}
	return fromWorker, toWorker, nil
}

func openChannel(access int) (*os.File, error) {
	const errPipeBusy = syscall.Errno(231)
	name := os.Getenv(EnvChannel)
	if !strings.HasPrefix(name, `\\.\pipe\`) {
		return nil, ErrNoJob
	}
	for {
		channel, err := os.OpenFile(name, access, 0)
		if err == nil {
			return channel, nil
		}
		if !errors.Is(err, errPipeBusy) {
			return nil, fmt.Errorf("cannot open the report channel: %w", err)
		}
		time.Sleep(5 * time.Millisecond) // the worker is adding a listener, or else the pipe goes
	}
}
