package tasks

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/redis/go-redis/v9"
)

// The causes that callers tell apart, with errors.Is.
var (
	// ErrNotFound means that no job has the id.
	ErrNotFound = errors.New("no such job")
	// ErrForeign comes with ErrNotFound when the id is that of an Asynq task that is no job.
	ErrForeign = errors.New("an Asynq task has this id, but is not in the queue of its type")
	// ErrBadID means that the id given to a new job is not a GUID.
	ErrBadID = errors.New("job id is not a GUID")
	// ErrDuplicateID means that a job of some type has the id already.
	ErrDuplicateID = errors.New("job id is in use")
	// ErrInvalid means that a value cannot be stored or understood.
	ErrInvalid = errors.New("invalid value")
	// ErrUnavailable means that the store did not answer, or cannot work for now.
	// A write that got no answer may still have happened, as a whole.
	ErrUnavailable = errors.New("the store is unavailable")
	// ErrRefused means that the store answered with an error that waiting will not end, such
	// as a wrong password, a missing permission, or a key that another program has overwritten.
	ErrRefused = errors.New("the store refused the call")
	// ErrFull means that new work was refused for lack of memory. It comes with a LimitError.
	ErrFull = errors.New("the store is full")
)

// An error from Redis starts with a code. Redis 6.2 and the embedded store put the
// error of a script's command inside an ERR of their own.
var (
	permanentCode   = regexp.MustCompile(`^(ERR|WRONGTYPE|NOPERM|NOAUTH|WRONGPASS|DENIED)\b`)
	temporaryCode   = regexp.MustCompile(`\b(LOADING|READONLY|MASTERDOWN|NOREPLICAS|MISCONF|BUSY|OOM)\b`)
	outOfMemoryCode = regexp.MustCompile(`\bOOM\b`)
)

func hasCode(err error, code *regexp.Regexp) bool {
	reply, isReply := errors.AsType[redis.Error](err)
	return isReply && code.MatchString(reply.Error())
}

func outOfMemory(err error) bool { return hasCode(err, outOfMemoryCode) }

// storeError turns the error of a call to Redis into ErrRefused or ErrUnavailable.
func storeError(err error) error {
	switch {
	case err == nil || errors.Is(err, ErrUnavailable):
		return err
	case hasCode(err, permanentCode) && !hasCode(err, temporaryCode) && !redis.IsMaxClientsError(err):
		return fmt.Errorf("%w: %w", ErrRefused, err)
	}
	return unavailable(err)
}

func unavailable(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, err)
}

// LimitError is the refusal of input past one of the Limits.
type LimitError struct {
	What    string // such as "bytes of metadata"
	Limit   int
	Setting string // the configuration key that sets the limit
}

func (e *LimitError) Error() string {
	return fmt.Sprintf("more than %d %s (%s)", e.Limit, e.What, e.Setting)
}

const fullRemedy = "Delete finished jobs, or give the store more space"

// fullError counts as a LimitError, so that every interface shows its cause to the caller.
type fullError struct {
	why   string
	limit *LimitError
}

func full(why string, limit int64) error {
	return &fullError{why, &LimitError{"bytes in the store", int(limit), "maxmemory"}}
}

func (e *fullError) Error() string {
	return fmt.Sprintf("%v: %s. %s", ErrFull, e.why, fullRemedy)
}

func (e *fullError) Unwrap() []error { return []error{ErrFull, e.limit} }

// excerpt quotes a caller's text in a message, shortened so that the message stays small.
func excerpt(text string) string {
	const most = 64
	if len(text) > most {
		return fmt.Sprintf("%.*q…", most, text)
	}
	return fmt.Sprintf("%q", text)
}
