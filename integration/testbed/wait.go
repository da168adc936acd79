package testbed

import (
	"testing"
	"time"
)

// Timeout bounds a wait for something that should happen at once. It is long
// because only a failing test waits it out.
const Timeout = 30 * time.Second

// Until waits for a condition, and fails the test after Timeout. The condition
// runs on the caller's goroutine, so it may fail the test too.
func Until(t testing.TB, what string, condition func() bool) {
	t.Helper()
	if !Within(Timeout, condition) {
		t.Fatalf("waited in vain until %s", what)
	}
}

// Within reports whether a condition comes true in time. It asks often at first,
// and leaves the CPU to others during a long wait.
func Within(limit time.Duration, condition func() bool) bool {
	for began := time.Now(); !condition(); {
		waited := time.Since(began)
		if waited > limit {
			return false
		}
		time.Sleep(min(2*time.Millisecond+waited/10, 25*time.Millisecond))
	}
	return true
}
