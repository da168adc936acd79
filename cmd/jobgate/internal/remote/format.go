package remote

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/jobgate/jobgate/cmd/jobgate/internal/screen"
	"github.com/jobgate/jobgate/gateway/api"
	"github.com/jobgate/jobgate/tasks"
)

var statusColours = map[tasks.Status]screen.Colour{
	tasks.Queried: screen.Cyan, tasks.Started: screen.Cyan, tasks.Completed: screen.Green, tasks.Failed: screen.Red, tasks.Aborted: screen.Yellow,
}

func statusCell(status tasks.Status) screen.Cell {
	if status == tasks.NotFound {
		return screen.Cell{Text: "Deleted", Colour: screen.Faint}
	}
	return screen.Cell{Text: string(status), Colour: statusColours[status]}
}

// padded aligns statuses in rows that are printed one by one.
func padded(status screen.Cell) screen.Cell {
	status.Text = fmt.Sprintf("%-*s", len(tasks.Completed), status.Text)
	return status
}

// statusWithProgress is a job's status, with how far it is while it runs.
func statusWithProgress(job api.Job) screen.Cell {
	cell := statusCell(job.Status)
	if job.Status == tasks.Started {
		cell.Text += fmt.Sprintf(" %d%%", job.Percent)
	}
	return cell
}

// detail is the one thing to know about a job besides its status.
func detail(job api.Job) string {
	text := orEmpty(job.Note)
	switch {
	case job.Waiting != nil:
		return job.Waiting.Message
	case job.Status == tasks.Failed:
		return failure(job.ErrorID, orEmpty(job.Error))
	case job.Status == tasks.Aborted:
		text = orEmpty(job.AbortReason)
	case job.MustAbort && !job.Status.Final():
		return "asked to stop"
	}
	return brief(text)
}

func failure(id int32, message string) string {
	return strings.TrimSpace(fmt.Sprintf("%s (error %d)", brief(message), id))
}

// brief bounds a text that can be megabytes long.
func brief(text string) string {
	const most = 300
	if start := fmt.Sprintf("%.*s", most, text); len(start) < len(text) {
		text = start + "…"
	}
	return screen.Line(strings.TrimSpace(text))
}

func workerLabel(job api.Job) string { return cmp.Or(orEmpty(job.Worker), "-") }

func reportSize(bytes int) string {
	switch {
	case bytes == 0:
		return "-"
	case bytes < 10<<10:
		return fmt.Sprintf("%d B", bytes)
	}
	return fmt.Sprintf("%d KiB", bytes>>10)
}

func clockTime(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.Local().Format(time.DateTime)
}

func orEmpty(text *string) string { return *cmp.Or(text, new("")) }
