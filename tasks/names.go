package tasks

import "github.com/jobgate/jobgate/tasks/internal/layout"

const (
	// UntypedQueue holds the jobs that have no type.
	UntypedQueue = layout.UntypedQueue
	// UserTokenHeader is the Asynq task header that holds a job's user token.
	UserTokenHeader = layout.UserTokenHeader
)

// Queue returns the Asynq queue of a job type.
func Queue(jobType string) string { return layout.Queue(jobType) }

// Fold gives the form in which job types, user tokens and machine names are
// compared: as in SQL Server, letter case and trailing blanks do not count.
func Fold(name string) string { return layout.Fold(name) }

// StoredID gives a GUID in lower case with hyphens, as jobs have it, and any other id as it is.
func StoredID(id string) string { return layout.StoredID(id) }
