package runner

import (
	"io"
	"sync"
	"time"

	"github.com/jobgate/jobgate/workerd/output"
	"github.com/jobgate/jobgate/workerd/progress"
)

// outputBuffer takes all that a pipe holds.
type outputBuffer = [64 << 10]byte

var outputBuffers = sync.Pool{New: func() any { return new(outputBuffer) }}

// readOutput reads the stream "stdout" or "stderr" to its end. It is never read as reports,
// because jobs echo their users' text.
func (s *runState) readOutput(name string, stream io.Reader, log *output.Log, result *output.Result) {
	buffer := outputBuffers.Get().(*outputBuffer)
	defer outputBuffers.Put(buffer)
	for {
		n, err := stream.Read(buffer[:])
		if n > 0 {
			s.keep(buffer[:n], s.finder.Find(name, buffer[:n]))
			log.Add(buffer[:n])
			if result != nil {
				result.Add(buffer[:n])
			}
		}
		if err != nil {
			return
		}
	}
}

func (s *runState) keep(printed []byte, update progress.Update) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.messages.Add(printed); s.printed != nil {
		s.printed(printed)
	}
	s.printedAt = time.Now()
	s.wrote.Raise()
	// A tool that starts a second pass moves, but its job does not go backwards.
	if update.Percent != nil && (s.percent == nil || *update.Percent > *s.percent) {
		s.advance(new(float64(*update.Percent)), nil)
	}
	s.advance(nil, update.Note)
	if update.Moved || s.watch.Output {
		s.advancedAt = s.printedAt
	}
}
