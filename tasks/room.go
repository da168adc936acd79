package tasks

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"sync"
	"time"
)

const (
	// refuseAddsAt is the percentage of the store's memory past which new work is refused,
	// and holdClaimsAt that past which no job starts. The rest is for the output of those that run.
	refuseAddsAt, holdClaimsAt = 90, 95
	// jobOverhead is about what a job's keys and index entries take besides its message.
	jobOverhead = 1 << 10
	// A reading of the memory lasts this long, or until this process has used a
	// readingShare-th of the headroom that it showed. Other processes use the headroom too.
	readingLasts = 500 * time.Millisecond
	readingShare = 16
	// ampleReadingLasts is for claims on a store that is less than half full, so that few wait for a reading.
	ampleReadingLasts = 10 * time.Second
)

// headroom is the latest reading of the store's memory.
type headroom struct {
	readings combiner[int, error]
	// largeAdd is held by an add that the allowance does not cover, until it is stored.
	largeAdd chan struct{}

	mu     sync.Mutex
	readAt time.Time
	memory memoryUse
	// The bytes that adds, and runs, may still store without a new reading.
	addAllowance, runAllowance int
	refusal                    error
}

// checkRoom refuses new work of so many bytes when the store is nearly full.
func (s *Store) checkRoom(ctx context.Context, bytes int) error {
	bytes += jobOverhead
	if known, refusal := s.headroom.take(bytes); known {
		return refusal
	}
	refusal, err := s.headroom.readings.call(ctx, bytes)
	if err != nil {
		return err
	}
	return refusal
}

// Ready is Ping, but returns ErrFull for a full store. Reads and deletes still work then.
func (s *Store) Ready(ctx context.Context) error {
	if err := s.Ping(ctx); err != nil {
		return err
	}
	info, err := s.serverInfo(ctx, "memory")
	if err == nil && s.memoryIn(info).isFull() {
		return ErrFull
	}
	return err
}

// take answers from the latest reading, if that can tell.
func (h *headroom) take(bytes int) (known bool, refusal error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Since(h.readAt) > readingLasts || h.refusal == nil && bytes > h.addAllowance {
		return false, nil
	}
	h.addAllowance -= bytes
	return true, h.refusal
}

// queueIfLarge makes large adds go one at a time, so that no two are promised the same bytes.
func (h *headroom) queueIfLarge(ctx context.Context, bytes int) (done func(), err error) {
	h.mu.Lock()
	isLarge := bytes > max(h.addAllowance, mostCombinedBytes)
	h.mu.Unlock()
	if !isLarge {
		return func() {}, nil
	}
	select {
	case h.largeAdd <- struct{}{}:
		return func() { <-h.largeAdd }, nil
	case <-ctx.Done():
		return nil, unavailable(ctx.Err())
	}
}

// isTooFullToRun reports whether the output of more runs could take the store past its limit.
func (s *Store) isTooFullToRun(ctx context.Context) (bool, error) {
	memory, isCurrent := s.headroom.forClaims()
	if !isCurrent {
		if _, err := s.headroom.readings.call(ctx, 0); err != nil {
			return false, err
		}
		memory, _ = s.headroom.forClaims()
	}
	return memory.isPast(holdClaimsAt), nil
}

func (h *headroom) forClaims() (_ memoryUse, isCurrent bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	lasts := ampleReadingLasts
	if h.memory.isPast(50) {
		lasts = readingLasts
	}
	return h.memory, time.Since(h.readAt) <= lasts && h.runAllowance >= 0
}

// charge counts what a run stores, which is never refused.
func (h *headroom) charge(bytes int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.runAllowance -= bytes
}

// readMemory takes a new reading, and returns the refusal of each amount of work.
func (s *Store) readMemory(ctx context.Context, amounts []int) ([]error, error) {
	info, err := s.serverInfo(ctx, "memory")
	if err != nil {
		return nil, err
	}
	memory := s.memoryIn(info)
	free := memory.freeBelow(refuseAddsAt)
	judge := func(bytes int) error {
		// The policy can change under a running process, as in a failover.
		if err := info.checkEviction(); err != nil {
			return unavailable(err)
		}
		if int64(bytes) <= free {
			return nil
		}
		return full(fmt.Sprintf("%s, and this work would take it past %d%%", memory, refuseAddsAt), memory.limit)
	}
	refusals := make([]error, len(amounts))
	for i, bytes := range amounts {
		if refusals[i] = judge(bytes); refusals[i] == nil {
			free -= int64(bytes)
		}
	}
	share := func(free int64) int { return int(min(max(free, 0), 1<<30) / readingShare) }
	h := &s.headroom
	h.mu.Lock()
	defer h.mu.Unlock()
	h.readAt, h.memory, h.refusal = time.Now(), memory, judge(jobOverhead)
	h.addAllowance, h.runAllowance = share(free), share(memory.freeBelow(holdClaimsAt))
	return refusals, nil
}

// memoryUse is how full a store is.
type memoryUse struct {
	used, limit   int64 // the limit is 0 if none is known
	store, source string
}

func (s *Store) memoryIn(info serverInfo) memoryUse {
	m := memoryUse{store: "Redis"}
	if m.used, m.limit, m.source = info.memory(); s.isEmbedded {
		m.store, m.source = "The embedded store", cmp.Or(info["maxmemory_source"], m.source)
	}
	return m
}

func (m memoryUse) freeBelow(percent int64) int64 {
	if m.limit == 0 {
		return math.MaxInt64
	}
	return m.limit/100*percent - m.used
}

func (m memoryUse) isPast(percent int64) bool { return m.freeBelow(percent) <= 0 }

// isFull starts a little early, since an add is refused before it would pass the mark.
func (m memoryUse) isFull() bool { return m.isPast(refuseAddsAt - 1) }

func (m memoryUse) String() string {
	if m.limit == 0 {
		return fmt.Sprintf("%s uses %s, and shows no limit", m.store, mebibytes(m.used))
	}
	return fmt.Sprintf("%s uses %s of %s (%s)", m.store, mebibytes(m.used), mebibytes(m.limit), m.source)
}

func mebibytes(bytes int64) string { return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20)) }
