package cutover

import (
	"context"
	"errors"
	"sync/atomic"
	"time"
)

// probeTimeout is how long a call waits to hear that a silent server is back.
const probeTimeout = time.Second

var errSilent = errors.New("it has not answered since a call timed out")

// silence lets only one call at a time wait for a server that has stopped
// answering. The rest would use up the gateway's memory for requests, and the two
// connections that a .NET Framework client has for all its calls.
type silence struct {
	answers atomic.Int64 // how many calls have ended before their time, plus one
	// silentAt is that count at the start of the last call that timed out. So a
	// single slow call among others is no silence.
	silentAt atomic.Int64
	probe    chan struct{}
}

func newSilence() *silence {
	s := &silence{probe: make(chan struct{}, 1)}
	s.answers.Store(1)
	return s
}

func (s *silence) lasts() bool { return s.silentAt.Load() == s.answers.Load() }

// enter admits a call, which must report its end.
func (s *silence) enter() (done func(error), err error) {
	isProbe := false
	if s.lasts() {
		select {
		case s.probe <- struct{}{}:
		case <-time.After(probeTimeout):
			return nil, errSilent
		}
		if isProbe = s.lasts(); !isProbe {
			<-s.probe
		}
	}
	answers := s.answers.Load()
	return func(err error) {
		if errors.Is(err, context.DeadlineExceeded) {
			s.silentAt.Store(answers)
		} else if !errors.Is(err, context.Canceled) {
			s.answers.Add(1)
		}
		if isProbe {
			<-s.probe
		}
	}, nil
}
