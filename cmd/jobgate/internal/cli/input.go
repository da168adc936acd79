package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/jobgate/jobgate/cmd/jobgate/internal/exit"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/text"
)

// ReadText reads at most so many bytes of text from a file, or from stdin if its name is "-".
func ReadText(ctx context.Context, stdin io.Reader, name string, most int) (string, error) {
	source := stdin
	if name == "-" {
		name = "stdin"
	} else {
		file, err := os.Open(name)
		if err != nil {
			return "", exit.Usage.Errorf("%w", err)
		}
		defer file.Close()
		source = file
	}
	// A read cannot be interrupted, so Ctrl-C leaves it behind.
	done := make(chan error, 1)
	var content strings.Builder
	go func() {
		decoded, _ := text.NewReader(source, "")
		_, err := io.Copy(&content, io.LimitReader(decoded, int64(most)+1))
		done <- err
	}()
	var err error
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case err = <-done:
	}
	switch {
	case errors.Is(err, text.ErrNotUTF8):
		return "", notText(name)
	case err != nil:
		return "", exit.Usage.Errorf("%w", err)
	case content.Len() > most:
		return "", exit.Refused.Errorf("%s has %w", name, &tasks.LimitError{What: "bytes", Limit: most, Setting: "limits.request"})
	// An export or a pipeline that failed leaves nothing.
	case strings.TrimSpace(content.String()) == "":
		return "", exit.Refused.Errorf("%s is empty", name)
	}
	return content.String(), CheckText(name, content.String())
}

// CheckText refuses what JSON would silently alter, and what XML cannot carry.
// UTF-16 without a byte-order mark shows here, by its NULs.
func CheckText(name, content string) error {
	if !utf8.ValidString(content) || strings.Contains(content, "\x00") {
		return notText(name)
	}
	return nil
}

func notText(name string) error {
	return exit.Refused.Errorf("%s is not text in UTF-8, or in UTF-16 with a byte order mark", name)
}
