// Package cpugate admits jobs by how busy the machine's CPUs are, or the
// container's share of them.
package cpugate

import (
	"context"
	"math"
	"runtime"
	"sync"
	"time"
)

const (
	sampleEvery = 250 * time.Millisecond
	// window is the time over which use is averaged.
	window = 4 * sampleEvery
	// warmUp is how long a new job may take to start using its CPU.
	warmUp = 500 * time.Millisecond
)

// Gate measures CPU use, and allows for the jobs that are too young to show in it.
type Gate struct {
	meter meter

	mu       sync.Mutex
	readings []reading // the last window, oldest first
	err      error
	young    map[*Ticket]bool
	// burst is how many young jobs there may be. It grows by one for each job
	// that leaves capacity, so that jobs with many threads do not all start at once.
	burst     int
	lastStart time.Time
}

// New returns a gate that stays shut until Run has taken a sample.
func New() *Gate { return newGate(newMeter(), time.Now()) }

func newGate(m meter, now time.Time) *Gate {
	g := &Gate{meter: m, young: map[*Ticket]bool{}, burst: 1}
	g.sample(now)
	return g
}

// Run samples until ctx ends, and calls sampled each time.
func (g *Gate) Run(ctx context.Context, sampled func()) {
	ticker := time.NewTicker(sampleEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			g.sample(time.Now())
			sampled()
		case <-ctx.Done():
			return
		}
	}
}

// Err says why CPU use cannot be measured, which keeps the gate shut.
func (g *Gate) Err() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.err
}

func (g *Gate) sample(now time.Time) {
	latest, err := g.meter(now)
	g.mu.Lock()
	defer g.mu.Unlock()
	if err != nil {
		latest = reading{cores: float64(runtime.NumCPU())}
	}
	if err != nil || g.err != nil || len(g.readings) > 0 && latest.cores != g.cores() {
		// Counters from before a failure, or under another quota, do not compare.
		g.readings = nil
	}
	g.err = err
	latest.at = now
	if g.readings = append(g.readings, latest); len(g.readings) > int(window/sampleEvery)+1 {
		g.readings = g.readings[1:]
	}
	for ticket := range g.young {
		if g.unseen(ticket) == 0 {
			g.retire(ticket)
		}
	}
	if now.Sub(g.lastStart) > 2*(warmUp+window) {
		g.burst = 1
	}
}

// Load returns how many cores this process may use, and the percentage of them in use.
func (g *Gate) Load() (cores, percent float64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	percent, _ = g.measured()
	return g.cores(), percent
}

func (g *Gate) cores() float64 { return g.readings[0].cores }

func (g *Gate) measured() (percent float64, known bool) {
	first, last := g.readings[0], g.readings[len(g.readings)-1]
	if last.offered <= first.offered {
		return 0, false
	}
	return min(max(100*(last.used-first.used)/(last.offered-first.offered), 0), 100), true
}

// unseen is the part of a job's load that the window does not show yet.
func (g *Gate) unseen(t *Ticket) float64 {
	seen := g.readings[len(g.readings)-1].at.Sub(t.issued) - warmUp
	return 1 - min(max(float64(seen)/float64(window), 0), 1)
}

func (g *Gate) retire(t *Ticket) {
	if g.young[t] {
		delete(g.young, t)
		g.burst = min(g.burst+1, int(math.Ceil(g.cores())))
	}
}

// Ticket is the gate's leave to start one job.
type Ticket struct {
	gate   *Gate
	issued time.Time
}

// Admit returns a ticket if CPU use is below the threshold, counting a whole core
// for each young job. Otherwise it returns nil.
func (g *Gate) Admit(threshold int) *Ticket { return g.admit(threshold, time.Now()) }

func (g *Gate) admit(threshold int, now time.Time) *Ticket {
	g.mu.Lock()
	defer g.mu.Unlock()
	percent, known := g.measured()
	if !known || percent >= float64(threshold) {
		g.burst = 1
		return nil
	}
	for ticket := range g.young {
		percent += g.unseen(ticket) * 100 / g.cores()
	}
	if percent >= float64(threshold) || len(g.young) >= g.burst {
		return nil
	}
	ticket := &Ticket{gate: g, issued: now}
	g.young[ticket], g.lastStart = true, now
	return ticket
}

// Unused gives back a ticket that started no job. A nil ticket is ignored.
func (t *Ticket) Unused() {
	if t != nil {
		t.gate.mu.Lock()
		defer t.gate.mu.Unlock()
		delete(t.gate.young, t)
	}
}

// Done says that the ticket's job has ended. A nil ticket is ignored.
func (t *Ticket) Done() {
	if t != nil {
		t.gate.mu.Lock()
		defer t.gate.mu.Unlock()
		t.gate.retire(t)
	}
}
