package output

import (
	"errors"
	"fmt"
	"strings"

	"github.com/jobgate/jobgate/text"
)

// Result collects the stdout of a handler with `result: stdout`.
type Result struct {
	// Limit is limits.metadata.
	Limit int

	kept    []byte
	written int64
}

// Add appends output.
func (r *Result) Add(output []byte) {
	// UTF-16 takes up to twice the bytes, and its byte-order mark and last line end do not count.
	if r.written += int64(len(output)); r.written <= 2*int64(r.Limit)+6 {
		r.kept = append(r.kept, output...)
	}
}

// Text returns the whole output without its last line end, or why that cannot be a job's metadata.
func (r *Result) Text() (string, error) {
	result, err := text.Decode(string(r.kept), "")
	if line, ended := strings.CutSuffix(result, "\n"); ended {
		result = strings.TrimSuffix(line, "\r")
	}
	switch {
	case r.written > int64(len(r.kept)) || len(result) > r.Limit:
		return "", fmt.Errorf("its %d bytes make more than the %d that limits.metadata allows", r.written, r.Limit)
	case err != nil || strings.Contains(result, "\x00"):
		return "", errors.New("it is not text in UTF-8, or in UTF-16 with a byte-order mark")
	}
	return result, nil
}
