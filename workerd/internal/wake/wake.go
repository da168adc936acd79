// Package wake lets goroutines wake another without waiting for it.
package wake

// Signal wakes the one goroutine that receives from it.
type Signal chan struct{}

// New returns a signal that is not raised.
func New() Signal { return make(Signal, 1) }

// Raise never blocks. Raises that nobody has seen yet merge.
func (s Signal) Raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}
