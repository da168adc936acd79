// Package output keeps what a program prints, in bounded memory: as a run's
// messages, as its result, and as the message of its failure.
package output

import "github.com/jobgate/jobgate/tasks/runs"

// Transcript keeps the start and the end of what is written to it.
type Transcript struct {
	// Limit is how many bytes are kept in all.
	Limit int

	first, last []byte
	written     int64
}

// Add appends output.
func (t *Transcript) Add(output []byte) {
	t.written += int64(len(output))
	n := min(t.Limit/2-len(t.first), len(output))
	t.first = append(t.first, output[:n]...)
	// Trimming only at twice the size keeps the copying linear.
	if t.last = append(t.last, output[n:]...); len(t.last) > t.Limit {
		t.last = t.last[:copy(t.last, t.end())]
	}
}

func (t *Transcript) end() []byte { return t.last[max(len(t.last)-t.Limit/2, 0):] }

// IsEmpty reports whether nothing has been added.
func (t *Transcript) IsEmpty() bool { return t.written == 0 }

// String returns what is kept, with a line that stands for the rest.
func (t *Transcript) String() string {
	gap := ""
	if dropped := t.written - int64(len(t.first)+len(t.end())); dropped > 0 {
		gap = runs.MessageGap(dropped)
	}
	return string(t.first) + gap + string(t.end())
}
