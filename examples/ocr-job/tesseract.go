package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
)

type tesseract struct{ program, language, renderer string }

// run calls onPage as each page begins.
func (t tesseract) run(ctx context.Context, image *os.File, pages int, document io.Writer, onPage func(int)) error {
	command := exec.CommandContext(ctx, t.program, "stdin", "stdout", "-l", t.language, t.renderer)
	// Given the file itself, tesseract would not tell of a full disk.
	command.Stdin, command.Stdout = image, struct{ io.Writer }{document}
	stderr, err := command.StderrPipe()
	if err != nil {
		return err
	}
	if err := command.Start(); err != nil {
		return err
	}

	page, unreadable, complaints := 1, false, ""
	onPage(page)
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		line := lines.Text()
		fmt.Fprintln(os.Stderr, line)
		if _, err := fmt.Sscanf(line, "Page %d", &page); err == nil {
			onPage(page)
			complaints = ""
		} else if len(complaints) < 1000 {
			complaints += "\n" + line
		}
		unreadable = unreadable || strings.HasPrefix(line, "Error in pixRead")
	}

	// At a damaged page of a TIFF file, tesseract stops and exits with 0.
	switch err := command.Wait(); {
	case unreadable || err == nil && page < pages:
		return badImage("the image is damaged, or of a kind that tesseract cannot read:%s", complaints)
	case err != nil:
		return fmt.Errorf("tesseract: %w%s", err, complaints)
	}
	return nil
}
