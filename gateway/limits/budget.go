package limits

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
)

// budget is the memory for the bodies of requests, in bytes. They take it as their
// bytes come, so a stalled one holds no more than it has sent.
type budget struct {
	// first is for a body's first chunk alone, so that short requests pass long ones.
	first *semaphore.Weighted
	// rest holds three of the longest requests. Only one request's worth, counted by partial,
	// goes out piece by piece, or bodies that each hold a part could wait for one another.
	rest, partial *semaphore.Weighted
	waiting       atomic.Int32
}

// reservation is what one request has taken of each semaphore.
type reservation struct {
	first, rest, partial int64
	isWhole              bool
}

func newBudget(requestLimit int) *budget {
	limit := int64(requestLimit)
	return &budget{first: semaphore.NewWeighted(32 << 20), rest: semaphore.NewWeighted(3 * limit), partial: semaphore.NewWeighted(limit)}
}

// tryPiece takes one more piece, if one is free, for a body that has some length already.
func (b *budget) tryPiece(r *reservation, length int) bool {
	switch {
	case r.isWhole:
		return true
	case length < ChunkSize && b.first.TryAcquire(pieceSize):
		r.first += pieceSize
		return true
	case length >= ChunkSize && b.partial.TryAcquire(pieceSize):
		if r.partial += pieceSize; b.rest.TryAcquire(pieceSize) {
			r.rest += pieceSize
			return true
		}
	}
	return false
}

// awaitWhole waits for all that a body can come to.
func (b *budget) awaitWhole(ctx context.Context, r *reservation, length int64) error {
	b.waiting.Add(1)
	defer b.waiting.Add(-1)
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	more := max(0, length-r.rest)
	if b.rest.Acquire(ctx, more) != nil {
		return ErrBusy
	}
	r.rest, r.isWhole = r.rest+more, true
	return nil
}

func (b *budget) release(r *reservation) {
	if *r != (reservation{}) { // a short request takes no lock
		b.first.Release(r.first)
		b.partial.Release(r.partial)
		b.rest.Release(r.rest)
		*r = reservation{}
	}
}
