package filejobs

import (
	"context"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/internal/conn"
	"github.com/jobgate/jobgate/tasks/internal/resp"
)

var (
	folderOpenScript  = conn.NewScript(scripts, "folder_open", conn.Durable)
	folderCloseScript = conn.NewScript(scripts, "folder_close", conn.Durable)
)

// State says where a run stands with its job's file.
type State string

// The states.
const (
	Claimed State = "claimed"
	PutAway State = "put away" // the job was reset after its file had been moved or deleted
	Busy    State = "busy"     // a machine is moving the file, or the run is about to be told to stop
	Unknown State = "unknown"  // the job has no file, whatever its id says
	// NotNeeded means that the job has gone on to another type, with other metadata.
	NotNeeded State = "not needed"
)

// RunFile is the file that a run is to read.
type RunFile struct {
	State  State
	Folder string // as Folder.Name gives it
	Path   string
}

// OpenFile tells a run of its file. Unless that is busy, no machine moves it until the job has ended.
func (s *Store) OpenFile(ctx context.Context, token string) (RunFile, error) {
	reply, err := s.conn.Run(ctx, folderOpenScript, "token", token)
	return RunFile{State(resp.Text(reply, 0)), resp.Text(reply, 1), resp.Text(reply, 2)}, err
}

// CloseFile comes before the Finish of a run that completed or passed its job on.
// Without it, the file does not count as processed. The stamp, which has no slash,
// says which contents the run read, and is empty if it did not need the file.
func (s *Store) CloseFile(ctx context.Context, token string, outcome tasks.Outcome, stamp string) error {
	_, err := s.conn.Run(ctx, folderCloseScript, "token", token, "outcome", string(outcome), "stamp", stamp)
	return err
}

// IsCurrentRun reports whether a run's job has been neither deleted, reset nor taken over.
func (s *Store) IsCurrentRun(ctx context.Context, token string) (bool, error) {
	reply, err := s.conn.Run(ctx, folderCloseScript, "token", token, "outcome", "", "stamp", "")
	return reply == int64(1), err
}

// RefundAttempt gives a job its attempt back before a run fails for a fault that is not the job's.
func (s *Store) RefundAttempt(ctx context.Context, token string) error {
	return s.CloseFile(ctx, token, "refund", "")
}
