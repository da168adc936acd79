// Package backoff paces the repeats of something that has failed.
package backoff

import (
	"context"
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
