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

// Within reports whether a condition comes true in time. It asks often at first, and
// leaves the CPU to others during a long wait, or if the condition is costly.
func Within(limit time.Duration, condition func() bool) bool {
	began := time.Now()
	for asked := began; !condition(); asked = time.Now() {
		waited, cost := time.Since(began), time.Since(asked)
		if waited > limit {
			return false
		}
		time.Sleep(min(2*time.Millisecond+waited/10, 25*time.Millisecond) + min(2*cost, 100*time.Millisecond))
	}
	return true
}
