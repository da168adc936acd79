//go:build unix

package process

import "time"

// restockAfter leaves the CPU to the job that has just been started.
const restockAfter = 5 * time.Millisecond

// stock keeps one set of streams open, so that an idle worker's next job need not wait for them.
type stock struct {
	ready         chan *streams
	closing, done chan struct{}
}

func newStock() *stock {
	s := &stock{ready: make(chan *streams), closing: make(chan struct{}), done: make(chan struct{})}
	first, _ := openStreams(0)
	go s.keep(first)
	return s
}

// streams returns a set that no job has had. Only Windows needs the length of a report.
func (s *stock) streams(longestReport int) (*streams, error) {
	select {
	case ready := <-s.ready:
		if ready != nil {
			return ready, nil
		}
	default:
	}
	return openStreams(longestReport)
}

// keep offers nil after a failure, which the next start meets and reports for itself.
func (s *stock) keep(next *streams) {
	defer close(s.done)
	for {
		select {
		case s.ready <- next:
		case <-s.closing:
			if next != nil {
				next.discard()
			}
			return
		}
		time.Sleep(restockAfter)
		next, _ = openStreams(0)
	}
}

func (s *stock) close() {
	close(s.closing)
	<-s.done
}
