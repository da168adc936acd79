// Package workers keeps the list of live worker daemons, passes settings and pauses to
// them, and says why a job is still waiting for one.
package workers

import (
	"cmp"
	"context"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/internal/conn"
	"github.com/jobgate/jobgate/tasks/internal/layout"
	"github.com/jobgate/jobgate/tasks/internal/resp"
)

//go:embed *.lua
var scripts embed.FS

// Store reads and changes what is known of the workers.
type Store struct {
	conn   *conn.Conn
	limits tasks.Limits
}

// Of returns this package's view of a store. It costs nothing, and needs no closing.
func Of(store *tasks.Store) *Store { return &Store{store.Conn(), store.Limits()} }

var (
	heartbeatScript = conn.NewScript(scripts, "heartbeat", conn.Transient)
	workersScript   = conn.NewScript(scripts, "workers", conn.Transient)
	pauseScript     = conn.NewScript(scripts, "pause", conn.Durable)
	controlsScript  = conn.NewScript(scripts, "machine_controls", conn.Transient)
	settingsScript  = conn.NewScript(scripts, "settings", conn.Transient)
	nameTypesScript = conn.NewScript(scripts, "name_types", conn.Transient)
)

// Worker is what a worker daemon says of itself.
type Worker struct {
	ID        string       `json:"id"`   // of this daemon, new at each start
	Name      string       `json:"name"` // of its machine, which daemons may share
	PID       int          `json:"pid"`
	StartedAt time.Time    `json:"started_at"`
	Paused    bool         `json:"paused"`
	Stopping  bool         `json:"stopping"`
	Cores     float64      `json:"cores"`
	CPU       float64      `json:"cpu"` // percent of those cores in use
	Types     []WorkerType `json:"types"`
	Jobs      []WorkerJob  `json:"jobs"`
}

// WorkerType is one job type on one daemon.
type WorkerType struct {
	Name    string `json:"name"`
	Running int    `json:"running"`
	Slots   int    `json:"slots"`          // the most jobs at once
	Hold    Hold   `json:"hold,omitempty"` // why it takes no job now
	Problem string `json:"problem,omitempty"`
	// These are as its handler declares them. Title is the handler's name.
	Cores       string `json:"cores,omitempty"`
	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`
	Metadata    string `json:"metadata,omitempty"`
	// Settings are the type's effective worker settings.
	Settings json.RawMessage `json:"settings,omitempty"`
}

// WorkerJob is a job that a daemon is running.
type WorkerJob struct {
	ID        string    `json:"id"`
	Type      string    `json:"type"`
	StartedAt time.Time `json:"started_at"`
}

// HeartbeatReply is what operators want of a daemon.
type HeartbeatReply struct {
	Paused bool
	// SettingsVersion is empty while no worker settings have been published.
	SettingsVersion string
	// Settings is nil if the daemon has this version already.
	Settings []byte
}

// Heartbeat lists a daemon, for jobgate and for asynqmon, and returns what operators want of it.
// The listing lasts for the given time; zero removes it.
func (s *Store) Heartbeat(ctx context.Context, w Worker, lasts time.Duration, settingsVersion string) (HeartbeatReply, error) {
	record, err := json.Marshal(w)
	if err != nil {
		return HeartbeatReply{}, err
	}
	var jobs []any
	for _, job := range w.Jobs {
		jobs = append(jobs, "id", job.ID, "worker_info", []byte(w.asynqWorker(job)))
	}
	reply, err := s.conn.Run(ctx, heartbeatScript, "id", w.ID, "seconds", int64((lasts+time.Second-1)/time.Second), "record", record,
		"machine", layout.Digest(w.Name), "settings_version", settingsVersion, "server_name", fmt.Sprintf("%s:%d:%s", w.Name, w.PID, w.ID),
		"server_info", []byte(w.asynqServer()), "has_jobs", len(jobs) > 0, "jobs", jobs)
	controls := HeartbeatReply{Paused: resp.Int(reply, 0) == 1, SettingsVersion: resp.Text(reply, 1)}
	if settings, ok := resp.Item(reply, 2).(string); ok {
		controls.Settings = []byte(settings)
	}
	return controls, err
}

// MachineControls returns what a heartbeat would, without a version, for workers that send no heartbeat.
func (s *Store) MachineControls(ctx context.Context, machine string) (HeartbeatReply, error) {
	reply, err := s.conn.Run(ctx, controlsScript, "machine", layout.Digest(machine))
	return HeartbeatReply{Paused: resp.Int(reply, 0) == 1, Settings: []byte(resp.Text(reply, 1))}, err
}

func (w Worker) asynqIdentity() layout.Proto {
	return layout.Proto{}.Text(1, strings.ToValidUTF8(w.Name, "?")).Int(2, int64(w.PID)).Text(3, w.ID)
}

// asynqServer encodes Asynq's ServerInfo.
func (w Worker) asynqServer() layout.Proto {
	m, slots, status := w.asynqIdentity(), 0, "active"
	for _, t := range w.Types {
		if t.Hold != HoldNotListed {
			m = m.Nested(5, layout.Proto{}.Text(1, tasks.Queue(t.Name)).Int(2, 1))
			slots += t.Slots
		}
	}
	if state := w.State(); state != idle && state != working {
		status = "stopped"
	}
	return m.Int(4, int64(slots)).Text(7, status).Time(8, w.StartedAt).Int(9, int64(len(w.Jobs)))
}

// asynqWorker encodes Asynq's WorkerInfo. It leaves out the payload, which can be large.
func (w Worker) asynqWorker(job WorkerJob) layout.Proto {
	return w.asynqIdentity().Text(4, job.ID).Text(5, job.Type).Text(7, tasks.Queue(job.Type)).
		Time(8, job.StartedAt).Time(9, job.StartedAt.Add(layout.Forever))
}

// Fleet is the live worker daemons, and the machines that are paused, live or not.
type Fleet struct {
	Workers []Worker `json:"workers"`
	Paused  []string `json:"paused"`
}

// Fleet returns the fleet, sorted by name.
func (s *Store) Fleet(ctx context.Context) (Fleet, error) {
	reply, err := s.conn.Run(ctx, workersScript)
	if err != nil {
		return Fleet{}, err
	}
	records := resp.Texts(resp.Item(reply, 0))
	fleet := Fleet{Workers: make([]Worker, len(records)), Paused: resp.Texts(resp.Item(reply, 1))}
	for i, record := range records {
		w := &fleet.Workers[i]
		if err := json.Unmarshal([]byte(record), w); err != nil {
			return Fleet{}, fmt.Errorf("worker record: %w", err)
		}
		w.setPaused(slices.ContainsFunc(fleet.Paused, func(name string) bool { return tasks.Fold(name) == tasks.Fold(w.Name) }))
	}
	slices.Sort(fleet.Paused)
	slices.SortFunc(fleet.Workers, func(a, b Worker) int {
		return cmp.Or(cmp.Compare(tasks.Fold(a.Name), tasks.Fold(b.Name)), a.StartedAt.Compare(b.StartedAt))
	})
	return fleet, nil
}

// setPaused makes a pause or a resume show at once, not from the daemon's next heartbeat.
func (w *Worker) setPaused(paused bool) {
	for i := range w.Types {
		switch t := &w.Types[i]; {
		case paused && t.Hold != HoldNotListed:
			t.Hold = HoldPaused
		case w.Paused && t.Hold == HoldPaused:
			t.Hold = ""
		}
	}
	w.Paused = paused
}

// SetPaused pauses or resumes a machine. A paused machine lets its jobs finish
// and takes no new ones, also after a restart.
func (s *Store) SetPaused(ctx context.Context, machine string, paused bool) error {
	_, err := s.conn.Run(ctx, pauseScript, "machine", layout.Digest(machine), "name", machine, "paused", paused)
	return err
}

// PublishSettings hands encoded worker settings to every daemon. Unless replace
// is set, it does so only if the store has none.
func (s *Store) PublishSettings(ctx context.Context, settings []byte, replace bool) error {
	version := sha256.Sum256(settings)
	_, err := s.conn.Run(ctx, settingsScript, "version", hex.EncodeToString(version[:12]), "data", settings, "replace", replace)
	return err
}

// PublishedSettings returns the encoded worker settings, which are empty if none were published.
func (s *Store) PublishedSettings(ctx context.Context) ([]byte, error) {
	controls, err := s.MachineControls(ctx, "")
	return controls.Settings, err
}

// NameTypesEvery is how often NameTypes must be called to stay in force.
const NameTypesEvery = time.Minute

// NameTypes declares that the worker settings name these job types. Plain Asynq
// tasks of such a type are moved to its queue when they were sent to "default",
// or to the queue's name in another letter case.
func (s *Store) NameTypes(ctx context.Context, jobTypes []string) error {
	var types []any
	for _, jobType := range jobTypes {
		if err := s.limits.CheckType(jobType); err != nil {
			return err
		}
		types = append(types, "queue", tasks.Queue(jobType), "type", jobType)
	}
	_, err := s.conn.Run(ctx, nameTypesScript, "lasts_ms", (5 * NameTypesEvery).Milliseconds(), "types", types)
	return err
}
