package try

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/jobgate/jobgate/cmd/jobgate/internal/screen"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
)

// display is a run's store, which shows what it is given and keeps nothing.
type display struct {
	interrupt context.Context
	limits    tasks.Limits
	screen    *screen.Screen
	meter     *screen.Meter

	mu       sync.Mutex
	line     []byte // output that has no line end yet
	progress string // as last shown
}

func newDisplay(interrupt context.Context, on *screen.Screen, limits tasks.Limits) *display {
	return &display{interrupt: interrupt, limits: limits, screen: on, meter: on.Meter()}
}

func (d *display) Limits() tasks.Limits { return d.limits }

func (d *display) Renew(_ context.Context, _ string, progress runs.Progress) (reason runs.StopReason, _ error) {
	d.showProgress(progress)
	if d.interrupt.Err() != nil {
		reason = runs.StopForAbort
	}
	return reason, nil
}

func (d *display) showProgress(progress runs.Progress) {
	d.mu.Lock()
	defer d.mu.Unlock()
	percent, note := *cmp.Or(progress.Percent, new(0)), *cmp.Or(progress.Note, new(""))
	shown := fmt.Sprintf("%3d%%  %s", percent, note)
	if shown == d.progress || progress.Percent == nil && note == "" {
		return
	}
	if d.progress = shown; d.screen.Width > 0 {
		d.meter.Show(int64(percent), 100, screen.Line(note))
	} else {
		d.screen.Say("%s", shown)
	}
}

var plainWord = regexp.MustCompile(`^[\pL\pN_./:=,+%@-]+$`)

// showCommand quotes as a shell does, so that the words can be told apart. Variables may be secrets, so only their names are shown.
func (d *display) showCommand(command, variables []string) {
	var words []string
	for _, variable := range variables {
		name, _, _ := strings.Cut(variable, "=")
		words = append(words, name+"=…")
	}
	for _, word := range command {
		if !plainWord.MatchString(word) {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		words = append(words, word)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.meter.Above().Say("$ %s", strings.Join(words, " "))
}

// showOutput shows each line as it stands at its end, and not each time that a tool has redrawn it.
func (d *display) showOutput(output []byte) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for piece := range bytes.Lines(output) {
		d.line = append(d.line, piece...)
		d.line = d.line[bytes.LastIndexByte(bytes.TrimRight(d.line, "\r\n"), '\r')+1:]
		if bytes.HasSuffix(piece, []byte("\n")) || len(d.line) > 4096 {
			d.endLine()
		}
	}
}

func (d *display) endLine() {
	if len(d.line) > 0 {
		fmt.Fprintln(d.meter.Above(), d.screen.Paint(screen.Faint, screen.Block(strings.TrimRight(string(d.line), "\r\n"))))
	}
	d.line = d.line[:0]
}

func (d *display) showParts(_ context.Context, _ string, earlier int, parts []string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	for i, part := range parts {
		d.meter.Above().Say("Part %d, which is not run: %s", earlier+i+1, part)
	}
	return nil
}

func (d *display) close(result runs.Result) {
	d.endLine()
	if result.Outcome == tasks.RunCompleted && d.progress+*cmp.Or(result.Note, new("")) != "" {
		result.Percent = new(100)
	}
	d.showProgress(result.Progress)
	d.meter.Close()
	if result.Report != "" {
		fmt.Fprintln(d.screen, screen.Block(result.Report))
	}
}
