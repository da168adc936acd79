package jobstable

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/backup"
)

// row turns the fields of one row into a job, and keeps the first fault.
type row struct {
	*Reader
	cells  [columnCount]field
	padded bool
	fault  error
}

func (r *Reader) job(fields []field) (*backup.Snapshot, error) {
	w := row{Reader: r}
	for at, f := range fields {
		if c := r.split.columns[at]; c != otherColumn {
			w.cells[c] = f
		}
	}
	w.learnFormat()
	w.checkLostLetters()
	job := &backup.Snapshot{FromTable: true, Job: tasks.Job{
		ID: w.id(), Status: w.status(), Type: w.name(cJobType), Worker: w.name(cWorker),
		Attempts: int(w.number(cAttempts)), Percent: int(w.number(cPercentage)), ErrorID: w.number(cFailedErrorID),
		Error: w.wholeText(cFailedMessage), MustAbort: w.bit(cMustAbort), AbortReason: w.wholeText(cAbortReason),
		UserToken: w.wholeText(cUserToken), Metadata: w.wholeText(cJobMetadata), Note: w.wholeText(cWorkerMetadata),
	}}
	w.setTimes(&job.Job)
	if w.fault != nil {
		return nil, w.fault
	}
	return job, nil
}

func (w *row) refuse(c column, why error) {
	// A missing option is the cause to name, since it stops the import.
	if w.fault == nil || errors.As(why, &OptionError{}) && !errors.As(w.fault, &OptionError{}) {
		w.fault = fmt.Errorf("%s is %.60q: %w", c, w.cells[c].text, why)
	}
}

// learnFormat sees how the file pads and writes NULL, in the columns where that leaves no doubt.
func (w *row) learnFormat() {
	status := w.cells[cStatus]
	if !status.quoted && strings.HasPrefix(status.text, " ") {
		w.refuse(cStatus, errors.New("more blanks follow the delimiters than in the first row, and cannot be told from those of texts"))
	}
	if w.padded = !status.quoted && strings.HasSuffix(status.text, " "); w.padded {
		w.note("The file pads its fields, so blanks at the end of texts are dropped.")
	}
	for c, f := range w.cells {
		if text := strings.TrimSpace(f.text); !column(c).isText() && (text == "" || isNull(text)) {
			if w.null, w.knowsNull = (field{text, f.quoted}), true; text != "" {
				return
			}
		}
	}
	if !w.knowsNull {
		// This holds for the row alone, since a tool may enclose only the texts that need it.
		if w.null = (field{text: "NULL"}); w.enclosesTexts() {
			w.null = field{}
		}
	}
}

// enclosesTexts reports whether the row has its texts in quotes, so that one without can only be NULL.
func (w *row) enclosesTexts() (encloses bool) {
	for c, f := range w.cells {
		if column(c).isText() && !f.quoted && f.text != "" {
			return false
		}
		encloses = encloses || column(c).isText() && f.quoted
	}
	return encloses
}

func isNull(text string) bool { return strings.EqualFold(text, "NULL") }

// value gives the text of a column that is no text, and "" for NULL.
func (w *row) value(c column) string {
	if text := strings.TrimSpace(w.cells[c].text); !isNull(text) {
		return text
	}
	return ""
}

func (w *row) text(c column) *string {
	f := &w.cells[c]
	text := f.text
	if w.padded && !f.quoted {
		text = strings.TrimRight(text, " ")
	}
	switch {
	case text == "\x00" && !f.quoted:
		return new("") // as bcp writes it
	case text == "" && f.quoted && w.null == *f:
		w.note("The file writes NULL and the empty text alike. Both are read as the empty text.")
	case text == "" && !f.quoted && w.null.text == "":
		if c == cUserToken && !w.split.encloses && w.split.quotes != QuotesDoubled {
			w.note("Empty user tokens are read as NULL, so those jobs are in no client's list. Only bcp tells the two apart without quotes.")
		}
		return nil
	case text != "" && text == w.null.text && f.quoted == w.null.quoted:
		return nil
	}
	return &text
}

// name reads a text that cannot hold a line break, and so notices what has strayed into it.
func (w *row) name(c column) *string {
	if strings.ContainsAny(w.cells[c].text, "\r\n") && !w.cells[c].quoted {
		w.refuse(c, errors.New("a line that is no row follows"))
	}
	return w.text(c)
}

func (w *row) id() string {
	id, err := uuid.Parse(w.value(cGUID))
	if err != nil {
		w.refuse(cGUID, errors.New("expected a GUID"))
	}
	return id.String()
}

func (w *row) status() tasks.Status {
	status := tasks.StatusNamed(w.value(cStatus))
	if status == "" {
		w.refuse(cStatus, fmt.Errorf("expected one of %v", tasks.Statuses))
	}
	return status
}

func (w *row) number(c column) int32 {
	n, err := strconv.ParseInt(strings.TrimSuffix(cmp.Or(w.value(c), "0"), ".0"), 10, 32)
	if err != nil {
		w.refuse(c, errors.New("expected a whole number"))
	}
	return int32(n)
}

func (w *row) bit(c column) bool {
	isSet, err := strconv.ParseBool(strings.TrimSuffix(cmp.Or(w.value(c), "0"), ".0"))
	if err != nil {
		w.refuse(c, errors.New("expected 0, 1, True or False"))
	}
	return isSet
}

func (w *row) time(c column, options Options, lastChange time.Time) (at time.Time) {
	if w.value(c) == "" {
		return at
	}
	written, err := w.times.read(w.value(c))
	if err == nil && !written.isPlaceholder() {
		at, err = written.instant(options, lastChange)
	}
	if err != nil {
		w.refuse(c, err)
	}
	return at
}

func (w *row) setTimes(job *tasks.Job) {
	job.UpdatedAt = w.time(cLastUpdatedTime, Options{Zone: time.UTC}, time.Time{})
	job.AddedAt = w.time(cAddedTime, w.options, job.UpdatedAt)
	job.StartedAt = w.time(cLastStartedTime, w.options, job.UpdatedAt)
	job.CompletedAt = w.time(cCompletedTime, w.options, job.UpdatedAt)
	job.FailedAt = w.time(cFailedTime, w.options, job.UpdatedAt)
	if job.Status == tasks.Completed && !job.CompletedAt.IsZero() && !job.UpdatedAt.IsZero() {
		if w.zoneDoubts--; job.CompletedAt.Sub(job.UpdatedAt).Abs() > 25*time.Minute {
			w.zoneDoubts += 2
		}
	}
	known := slices.DeleteFunc([]time.Time{job.AddedAt, job.StartedAt, job.UpdatedAt, job.CompletedAt, job.FailedAt}, time.Time.IsZero)
	if len(known) == 0 {
		w.refuse(cAddedTime, errors.New("the row has no time at all"))
		return
	}
	if job.AddedAt.IsZero() {
		job.AddedAt = slices.MinFunc(known, time.Time.Compare)
		w.note("Some rows have no cAddedTime, and get the earliest of their other times.")
	}
	job.AddedAt = w.ties.place(job.AddedAt)
}
