package conn

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"sync"
	"time"
)

const (
	// refuseAddsAt is the percentage of the store's memory past which new work is refused.
	refuseAddsAt = 90
	// StopClaimsAt is that past which no job starts. The rest is for the output of those that run.
	StopClaimsAt = 95
	// JobOverhead is about what a job's keys and index entries take besides its message.
	JobOverhead = 1 << 10
	// A reading of the memory lasts this long, or until this process has used a
	// readingShare-th of the headroom that it showed. Other processes use the headroom too.
	readingLasts = 500 * time.Millisecond
	readingShare = 16
	// ampleReadingLasts is for claims on a store that is less than half full, so that few wait for a reading.
	ampleReadingLasts = 10 * time.Second
)

// headroom is the latest reading of the store's memory.
type headroom struct {
	readings Combiner[int, error]
	// largeAdd is held by an add that the allowance does not cover, until it is stored.
	largeAdd chan struct{}

	mu     sync.Mutex
	readAt time.Time
	memory memoryUse
	// The bytes that adds, and runs, may still store without a new reading.
	addAllowance, runAllowance int
	refusal                    error
}

// CheckHeadroom refuses new work of so many bytes when the store is nearly full.
func (c *Conn) CheckHeadroom(ctx context.Context, bytes int) error {
	bytes += JobOverhead
	if known, refusal := c.Headroom.take(bytes); known {
		return refusal
	}
	refusal, err := c.Headroom.readings.Call(ctx, bytes)
	return cmp.Or(err, refusal)
}

// Ready is Ping, but returns ErrFull for a full store. Reads and deletes still work then.
func (c *Conn) Ready(ctx context.Context) error {
	if err := c.Ping(ctx); err != nil {
		return err
	}
	info, err := c.Info(ctx, "memory")
	if err == nil && c.memoryIn(info).isFull() {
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

// QueueIfLarge makes large adds go one at a time, so that no two are promised the same bytes.
func (h *headroom) QueueIfLarge(ctx context.Context, bytes int) (done func(), err error) {
	h.mu.Lock()
	isLarge := bytes > max(h.addAllowance, MostCombinedBytes)
	h.mu.Unlock()
	if !isLarge {
		return func() {}, nil
	}
	select {
	case h.largeAdd <- struct{}{}:
		return func() { <-h.largeAdd }, nil
	case <-ctx.Done():
		return nil, Unavailable(ctx.Err())
	}
}

// IsTooFullToRun reports whether the output of more runs could take the store past its limit.
func (c *Conn) IsTooFullToRun(ctx context.Context) (bool, error) {
	memory, isCurrent := c.Headroom.ForClaims()
	if !isCurrent {
		if _, err := c.Headroom.readings.Call(ctx, 0); err != nil {
			return false, err
		}
		memory, _ = c.Headroom.ForClaims()
	}
	return memory.IsPast(StopClaimsAt), nil
}

func (h *headroom) ForClaims() (_ memoryUse, isCurrent bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	lasts := ampleReadingLasts
	if h.memory.IsPast(50) {
		lasts = readingLasts
	}
	return h.memory, time.Since(h.readAt) <= lasts && h.runAllowance >= 0
}

// Charge counts what a run stores, which is never refused.
func (h *headroom) Charge(bytes int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.runAllowance -= bytes
}

// readMemory takes a new reading, and returns the refusal of each amount of work.
func (c *Conn) readMemory(ctx context.Context, amounts []int) ([]error, error) {
	info, err := c.Info(ctx, "memory")
	if err != nil {
		return nil, err
	}
	memory := c.memoryIn(info)
	free := memory.freeBelow(refuseAddsAt)
	judge := func(bytes int) error {
		// The policy can change under a running process, as in a failover.
		if err := info.checkEviction(); err != nil {
			return Unavailable(err)
		}
		if int64(bytes) <= free {
			return nil
		}
		return Full(fmt.Sprintf("%s, and this work would take it past %d%%", memory, refuseAddsAt), memory.limit)
	}
	refusals := make([]error, len(amounts))
	for i, bytes := range amounts {
		if refusals[i] = judge(bytes); refusals[i] == nil {
			free -= int64(bytes)
		}
	}
	share := func(free int64) int { return int(min(max(free, 0), 1<<30) / readingShare) }
	h := &c.Headroom
	h.mu.Lock()
	defer h.mu.Unlock()
	h.readAt, h.memory, h.refusal = time.Now(), memory, judge(JobOverhead)
	h.addAllowance, h.runAllowance = share(free), share(memory.freeBelow(StopClaimsAt))
	return refusals, nil
}

// memoryUse is how full a store is.
type memoryUse struct {
	used, limit   int64 // the limit is 0 if none is known
	store, source string
}

func (c *Conn) memoryIn(info Info) memoryUse {
	m := memoryUse{store: "Redis"}
	if m.used, m.limit, m.source = info.Memory(); c.isEmbedded {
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

func (m memoryUse) IsPast(percent int64) bool { return m.freeBelow(percent) <= 0 }

// isFull starts a little early, since an add is refused before it would pass the mark.
func (m memoryUse) isFull() bool { return m.IsPast(refuseAddsAt - 1) }

func (m memoryUse) String() string {
	if m.limit == 0 {
		return fmt.Sprintf("%s uses %s, and shows no limit", m.store, Mebibytes(m.used))
	}
	return fmt.Sprintf("%s uses %s of %s (%s)", m.store, Mebibytes(m.used), Mebibytes(m.limit), m.source)
}

// Mebibytes formats a size for a message.
func Mebibytes(bytes int64) string { return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20)) }
