package process

import (
	"bytes"
	"io"
)

// lineMerger joins what several clients write into one stream, by whole lines.
// Each client has a buffer for the start of its next line.
type lineMerger struct {
	to       io.Writer
	longest  int // of a line that is held back until its end
	lineOpen bool
}

func (m *lineMerger) add(partial *[]byte, data []byte) {
	if end := bytes.LastIndexByte(data, '\n') + 1; end > 0 {
		*partial, data = append(*partial, data[:end]...), data[end:]
		m.flush(partial)
	}
	if *partial = append(*partial, data...); len(*partial) > m.longest {
		m.flush(partial)
	}
}

// flush hands on what a client has written. A line that was left open is ended
// only when another follows, so the reader can tell one that a crash cut short.
func (m *lineMerger) flush(partial *[]byte) {
	if len(*partial) == 0 {
		return
	}
	if m.lineOpen {
		*partial = append([]byte("\n"), *partial...)
	}
	_, _ = m.to.Write(*partial) // fails only once nobody reads
	m.lineOpen, *partial = !bytes.HasSuffix(*partial, []byte("\n")), nil
}
