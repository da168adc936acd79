// Package layout is the form in which jobs are stored: the names of queues, Asynq's
// protobuf message, the fields of a job's hash, and compressed output.
package layout

import (
	"iter"
	"strconv"
	"strings"
	"time"

	"github.com/jobgate/jobgate/tasks/internal/resp"
)

// recordFields name what record() in the scripts returns after its verdict.
var recordFields = strings.Fields(`id msg added status updated no_type no_metadata run runs attempts reset_to
	started completed failed worker percent note error_id error abort abort_reason parent part parts`)

// RecordFields yields the fields that are set in a reply of record().
func RecordFields(reply any) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for i, name := range recordFields {
			if value, isSet := resp.Item(reply, i+1).(string); isSet && !yield(name, value) {
				return
			}
		}
	}
}

// Details are what a job's hash holds besides a tasks.Job.
type Details struct {
	Message
	Runs      int
	RunIsOpen bool // the latest run has no history entry yet
}

// AddedRange gives the bounds in a list of the jobs added at from or later, and before to. A zero time is no bound.
func AddedRange(from, to time.Time) (oldest, newest string) {
	oldest, newest = "-inf", "+inf"
	if !from.IsZero() {
		oldest = strconv.FormatInt(from.UnixMicro(), 10)
	}
	if !to.IsZero() {
		newest = "(" + strconv.FormatInt(to.UnixMicro(), 10)
	}
	return oldest, newest
}
