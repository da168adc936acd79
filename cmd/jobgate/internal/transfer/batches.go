package transfer

import (
	"context"
	"iter"
)

// jobBatch is a part of a stream, and the error that ended it, if any.
type jobBatch[T any] struct {
	items []T
	err   error
}

// inBatches cuts a stream into batches that take little memory.
func inBatches[T any](items iter.Seq2[T, error], size func(T) int) iter.Seq[jobBatch[T]] {
	const mostItems, mostBytes = 500, 1 << 20
	return func(yield func(jobBatch[T]) bool) {
		next, bytes := jobBatch[T]{}, 0
		for item, err := range items {
			if next.err = err; err != nil {
				break
			}
			next.items, bytes = append(next.items, item), bytes+size(item)
			if len(next.items) == mostItems || bytes > mostBytes {
				if !yield(next) {
					return
				}
				next, bytes = jobBatch[T]{}, 0
			}
		}
		yield(next)
	}
}

// readAhead gathers batches on a goroutine of its own, so that the file and the store
// work at the same time. That may be blocked on a pipe, so it is not waited for.
func readAhead[T any](ctx context.Context, items iter.Seq2[T, error], size func(T) int) iter.Seq2[[]T, error] {
	return func(yield func([]T, error) bool) {
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		batches := make(chan jobBatch[T])
		go func() {
			for batch := range inBatches(items, size) {
				select {
				case batches <- batch:
				case <-ctx.Done():
					return
				}
			}
			close(batches)
		}()
		for {
			select {
			case batch, more := <-batches:
				if !more || !yield(batch.items, batch.err) {
					return
				}
			case <-ctx.Done():
				yield(nil, ctx.Err())
				return
			}
		}
	}
}
