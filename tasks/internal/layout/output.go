package layout

import (
	"compress/gzip"
	"fmt"
	"io"
	"strings"
	"sync"
)

// A run's output is in its job's field log:N. If it is long, that field holds only
// CompressedNote, for a jobgate that knows no other, and log_gzip:N holds the output.
const (
	CompressedNote = "[This output is compressed. A newer jobgate can show it.]" // as in runs.lua
	// compressFrom is where compressing starts to save more than the note and a field cost.
	compressFrom = 1 << 10
)

// A new writer takes a megabyte.
var gzipWriters = sync.Pool{New: func() any {
	writer, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed)
	return writer
}}

// CompressOutput reports false for output that is better stored as it is.
func CompressOutput(text string) (compressed string, ok bool) {
	if len(text) < compressFrom {
		return "", false
	}
	var buffer strings.Builder
	writer := gzipWriters.Get().(*gzip.Writer)
	defer gzipWriters.Put(writer)
	writer.Reset(&buffer)
	// Writes to a Builder do not fail.
	_, _ = io.WriteString(writer, text)
	_ = writer.Close()
	return buffer.String(), buffer.Len()+len(CompressedNote) < len(text)
}

// ReadOutput takes a run's two fields. The second is outdated once the first has been overwritten.
func ReadOutput(plain, compressed string) (string, error) {
	if plain != CompressedNote || compressed == "" {
		return plain, nil
	}
	var text strings.Builder
	reader, err := gzip.NewReader(strings.NewReader(compressed))
	if err == nil {
		_, err = io.Copy(&text, reader)
	}
	if err != nil {
		return "", fmt.Errorf("a run's stored output is damaged: %w", err)
	}
	return text.String(), nil
}
