// Package backoff paces the repeats of something that has failed.
package backoff

import (
	"context"
	"maps"
	"sync"
	"time"
)

// Delay doubles with each failure, counted from 1, from first up to longest.
func Delay(first, longest time.Duration, failures int) time.Duration {
	return min(first<<min(max(failures-1, 0), 16), longest)
}

// Sleep reports whether it slept for the whole time, which it does unless ctx ends.
func Sleep(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
		return true
	case <-ctx.Done():
		return false
	}
}

// Throttle lets each problem that lasts be logged once a minute. Its zero value is ready for use.
type Throttle struct {
	mu     sync.Mutex
	logged map[string]time.Time
}

// IsDue reports whether a problem is to be logged now.
func (t *Throttle) IsDue(problem string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.logged, func(_ string, at time.Time) bool { return time.Since(at) >= time.Minute })
	if _, isRecent := t.logged[problem]; isRecent {
		return false
	} else if t.logged == nil {
		t.logged = map[string]time.Time{}
	}
	t.logged[problem] = time.Now()
	return true
}
