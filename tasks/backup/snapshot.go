package backup

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/internal/conn"
	"github.com/jobgate/jobgate/tasks/internal/layout"
	"github.com/jobgate/jobgate/tasks/internal/resp"
)

// Footprint is about how much memory a job takes in the store.
func (s *Snapshot) Footprint() int64 { return int64(s.Size() + conn.JobOverhead) }

// Snapshot is all that the store holds of one job, as Dump gives it and Restore
// takes it. Its AddedAt has microseconds, which order the jobs of one millisecond.
type Snapshot struct {
	tasks.Job
	// DueAt is when a job that is delayed, or backing off, joins its queue.
	DueAt time.Time `json:"due_at,omitzero"`
	// UniqueUntil is when the lock of a task with Asynq's Unique option ends.
	UniqueUntil time.Time     `json:"unique_until,omitzero"`
	Runs        []RunSnapshot `json:"runs,omitempty"`
	// Task is what Job leaves out of Asynq's protobuf message, such as options and
	// headers. Nil stands for that of a job without options.
	Task []byte `json:"task,omitempty"`
	// Fields is what the above leave out of the job's hash.
	Fields map[string]string `json:"fields,omitempty"`
	// FromTable marks a row of an old server's table. Restore refuses it if it is
	// outdated, and takes it once only, even if the job has been deleted since.
	FromTable bool `json:"-"`
	// EvenIfDeleted makes Restore take such a row again.
	EvenIfDeleted bool `json:"-"`
}

// RunSnapshot is a run with its texts.
type RunSnapshot struct {
	tasks.RunRecord
	Messages string `json:"messages,omitempty"`
	Report   string `json:"report,omitempty"`
}

// Size is about how many bytes a snapshot's texts have. It is 0 for nil.
func (s *Snapshot) Size() (bytes int) {
	if s == nil {
		return 0
	}
	for _, run := range s.Runs {
		bytes += len(run.Error) + len(run.Messages) + len(run.Report)
	}
	for _, text := range []*string{s.UserToken, s.Metadata, s.Note, s.Error, s.AbortReason} {
		bytes += len(resp.OrEmpty(text))
	}
	return bytes + len(s.Task)
}

// notCopied holds the hash fields that stay out of Snapshot.Fields: a snapshot has
// them in another form, or they tie the job to the store that it leaves.
var notCopied = strings.Fields(`id msg added status token machine no_type no_metadata runs attempts
	started updated completed failed worker percent note error_id error abort abort_reason
	state pending_since run reset_to split`)

// decodeSnapshot reads a job's hash, as names and values in turn.
func decodeSnapshot(id string, hash []any) (_ *Snapshot, err error) {
	s := &Snapshot{}
	details := s.Decode(resp.Pairs(hash))
	s.ID, s.Parent, s.Part, s.Parts = id, "", 0, nil
	runs, compressed := map[int]RunSnapshot{}, map[int]string{}
	if details.RunIsOpen {
		runs[details.Runs] = RunSnapshot{RunRecord: tasks.RunRecord{Attempt: s.Attempts, Worker: resp.OrEmpty(s.Worker), StartedAt: s.StartedAt}}
	}
	for name, value := range resp.Pairs(hash) {
		switch kind, n, isOfRun := runField(name); {
		case name == "added":
			s.AddedAt = time.UnixMicro(resp.ParseInt(value)).UTC()
		case name == "msg":
			s.Task, _ = restOfMessage([]byte(value))
		case kind == "log_gzip":
			compressed[n] = value
		case isOfRun:
			runs[n] = runs[n].with(kind, value)
		case s.copies(name):
			if s.Fields == nil {
				s.Fields = map[string]string{}
			}
			s.Fields[name] = value
		}
	}
	for _, n := range slices.Sorted(maps.Keys(runs)) {
		run := runs[n]
		if run.Messages, err = layout.ReadOutput(run.Messages, compressed[n]); err != nil {
			return nil, fmt.Errorf("job %s: %w", id, err)
		}
		run.Number = n
		s.Runs = append(s.Runs, run)
	}
	return s, nil
}

// copies reports whether a hash field belongs in Fields. A fleet job that has not
// finished makes its parts anew. It keeps the list of the failed ones, to remove them then.
func (s *Snapshot) copies(name string) bool {
	return !slices.Contains(notCopied, name) && (s.Status.Final() || name != "parts")
}

func runField(name string) (kind string, run int, ok bool) {
	kind, n, found := strings.Cut(name, ":")
	if !found || kind != "run" && kind != "log" && kind != "log_gzip" && kind != "report" {
		return "", 0, false
	}
	return kind, int(resp.ParseInt(n)), true
}

func (r RunSnapshot) with(kind, value string) RunSnapshot {
	switch kind {
	case "run":
		r.RunRecord = r.Decoded(value)
	case "log":
		r.Messages = value
	default:
		r.Report = value
	}
	return r
}

// encode is the reverse of RunRecord.Decoded. A run that had not ended gives its job back.
func (r RunSnapshot) encode() layout.Proto {
	return layout.Proto{}.Text(1, r.Worker).Int(2, int64(r.Attempt)).
		Int(3, resp.Milliseconds(r.StartedAt)).Int(4, resp.Milliseconds(r.EndedAt)).
		Text(5, string(cmp.Or(r.Outcome, tasks.RunReturned))).Text(6, strconv.Itoa(int(r.ErrorID))).Text(7, r.Error).
		Int(8, r.CPUTime.Milliseconds()).Int(9, r.PeakMemory).Text(10, r.Note).Int(11, int64(r.ReportBytes))
}

// restOfMessage drops from a task message the fields that a Job holds.
func restOfMessage(message []byte) (rest []byte, err error) {
	for len(message) > 0 {
		field, kind, length := protowire.ConsumeField(message)
		if length < 0 {
			return rest, fmt.Errorf("%w: its task is no protobuf message", tasks.ErrInvalid)
		}
		isOfJob := field <= layout.FieldQueue
		if field == layout.FieldHeader && kind == protowire.BytesType {
			header, _ := protowire.ConsumeBytes(message[protowire.SizeTag(field):])
			name, _ := layout.DecodeHeader(string(header))
			isOfJob = name == tasks.UserTokenHeader
		}
		if !isOfJob {
			rest = append(rest, message[:length]...)
		}
		message = message[length:]
	}
	return rest, nil
}

// message puts a task message together again.
func (s *Snapshot) message(queue string) (layout.Proto, error) {
	const fieldError, fieldFailedAt, fieldCompletedAt = 7, 11, 13
	if s.Task == nil {
		m := layout.Message{Type: s.TypeName(), Payload: resp.OrEmpty(s.Metadata), UserToken: s.UserToken}.Encode(s.ID, queue)
		if !s.FailedAt.IsZero() {
			// Asynq's tools cannot read a message with other text than UTF-8.
			m = m.Text(fieldError, strings.ToValidUTF8(resp.OrEmpty(s.Error), "\uFFFD")).Int(fieldFailedAt, s.FailedAt.Unix())
		}
		if !s.CompletedAt.IsZero() {
			m = m.Int(fieldCompletedAt, s.CompletedAt.Unix())
		}
		return m, nil
	}
	m := layout.Proto{}.Text(layout.FieldType, s.TypeName()).Text(layout.FieldPayload, resp.OrEmpty(s.Metadata)).Text(layout.FieldID, s.ID).Text(layout.FieldQueue, queue)
	if s.UserToken != nil {
		m = m.Nested(layout.FieldHeader, layout.Proto{}.Text(1, tasks.UserTokenHeader).Text(2, *s.UserToken))
	}
	rest, err := restOfMessage(s.Task)
	return append(m, rest...), err
}

// hashFields gathers the names and values of a hash.
type hashFields struct {
	args  []any
	bytes int
}

func (h *hashFields) text(name string, value *string) {
	if value != nil {
		h.args, h.bytes = append(h.args, name, *value), h.bytes+len(name)+len(*value)
	}
}

func (h *hashFields) encoded(name string, value layout.Proto) {
	h.args, h.bytes = append(h.args, name, []byte(value)), h.bytes+len(value)
}

func (h *hashFields) number(name string, value int64) {
	if value != 0 {
		h.args = append(h.args, name, value)
	}
}

func (h *hashFields) flag(name string, isSet bool) {
	if isSet {
		h.args = append(h.args, name, "1")
	}
}

// hash is the reverse of decodeSnapshot, but for the job's place in its queue.
func (s *Snapshot) hash(message layout.Proto, token, machine string) hashFields {
	const usual = 32
	h := hashFields{args: append(make([]any, 0, usual), "token", token)}
	h.encoded("msg", message)
	h.number("added", s.AddedAt.UnixMicro())
	if s.Status != tasks.New {
		h.text("status", resp.UnlessEmpty(string(s.Status)))
	}
	h.text("machine", resp.UnlessEmpty(machine))
	h.flag("no_type", s.Type == nil)
	h.flag("no_metadata", s.Metadata == nil)
	h.flag("abort", s.MustAbort)
	h.number("attempts", int64(s.Attempts))
	h.number("percent", int64(s.Percent))
	h.number("error_id", int64(s.ErrorID))
	h.number("started", resp.Milliseconds(s.StartedAt))
	h.number("updated", resp.Milliseconds(s.UpdatedAt))
	h.number("completed", resp.Milliseconds(s.CompletedAt))
	h.number("failed", resp.Milliseconds(s.FailedAt))
	h.text("worker", s.Worker)
	h.text("note", s.Note)
	h.text("error", s.Error)
	h.text("abort_reason", s.AbortReason)
	for _, run := range s.Runs {
		n := strconv.Itoa(run.Number)
		h.encoded("run:"+n, run.encode())
		// An export by a jobgate that could not decompress the output has it among the fields.
		plain, compressed := run.Messages, s.Fields["log_gzip:"+n]
		if smaller, ok := layout.CompressOutput(plain); ok {
			plain, compressed = layout.CompressedNote, smaller
		}
		h.text("log:"+n, resp.UnlessEmpty(plain))
		h.text("log_gzip:"+n, resp.UnlessEmpty(compressed))
		h.text("report:"+n, resp.UnlessEmpty(run.Report))
	}
	if len(s.Runs) > 0 {
		h.number("runs", int64(s.Runs[len(s.Runs)-1].Number))
	}
	for name, value := range s.Fields {
		if _, _, isOfRun := runField(name); !isOfRun && s.copies(name) {
			h.text(name, &value)
		}
	}
	return h
}
