package process

import (
	"errors"
	"io"
	"os"
	"sync"
	"time"
)

// streams are a job's stdin, stdout, stderr and report channel.
type streams struct {
	stdin   *os.File
	feeding sync.WaitGroup
	outputs []*output
	channel *channel
	// variable is the NAME=value by which the job recognises its channel.
	variable string
	// jobEnds are what the job inherits, in the order of its descriptors.
	jobEnds []uintptr
}

func openStreams(longestReport int) (*streams, error) {
	s := &streams{}
	if err := s.open(longestReport); err != nil {
		s.closeJobEnds()
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *streams) open(longestReport int) error {
	for _, toJob := range []bool{true, false, false} {
		ours, theirs, err := openPipe(toJob)
		if err != nil {
			return err
		}
		s.jobEnds = append(s.jobEnds, theirs)
		if toJob {
			s.stdin = ours
		} else {
			s.outputs = append(s.outputs, &output{file: ours})
		}
	}
	return s.openChannel(longestReport)
}

func (s *streams) closeJobEnds() {
	for _, end := range s.jobEnds {
		closeJobEnd(end)
	}
}

// end wakes whoever waits on a stream, for the tree has nothing more to say.
func (s *streams) end() {
	s.stdin.Close()
	for _, output := range s.outputs {
		output.end()
	}
	s.channel.end()
}

func (s *streams) close() {
	s.stdin.Close()
	s.feeding.Wait()
	for _, output := range s.outputs {
		output.file.Close()
	}
	if s.channel != nil {
		s.channel.close()
	}
}

// output reads what a job writes. Once ended, it gives only the bytes that are
// waiting: a slow reader loses none, and a survivor that holds the other end,
// silent or not, cannot keep the reader.
type output struct {
	file *os.File
	rest io.Reader
}

func (o *output) end() { _ = o.file.SetDeadline(time.Unix(1, 0)) }

func (o *output) Read(p []byte) (int, error) {
	if o.rest != nil {
		return o.rest.Read(p)
	}
	n, err := o.file.Read(p)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		var waiting int
		control(o.file, func(fd uintptr) { waiting = bytesWaiting(fd) })
		_ = o.file.SetReadDeadline(time.Time{})
		o.rest = io.LimitReader(o.file, int64(waiting))
		return o.rest.Read(p)
	}
	return n, err
}

// control does nothing if the file has been closed.
func control(file *os.File, use func(fd uintptr)) {
	if raw, err := file.SyscallConn(); err == nil {
		_ = raw.Control(use)
	}
}
