package workerd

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
func (a *account) readOutput(name string, stream io.Reader, log *output.Log, result *output.Result) {
	buffer := outputBuffers.Get().(*outputBuffer)
	defer outputBuffers.Put(buffer)
	for {
		n, err := stream.Read(buffer[:])
		if n > 0 {
			a.keep(buffer[:n], a.finder.Find(name, buffer[:n]))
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

func (a *account) keep(printed []byte, update progress.Update) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.messages.Add(printed)
	a.printedAt = time.Now()
	a.wrote.raise()
	// A tool that starts a second pass moves, but its job does not go backwards.
	if update.Percent != nil && (a.percent == nil || *update.Percent > *a.percent) {
		a.advance(new(float64(*update.Percent)), nil)
	}
	a.advance(nil, update.Note)
	if update.Moved || a.watch.Output {
		a.advancedAt = a.printedAt
	}
}
