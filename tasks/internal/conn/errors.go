package conn

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/redis/go-redis/v9"
)

// Package tasks exports these errors, and explains them.
var (
	ErrNotFound    = errors.New("no such job")
	ErrForeign     = errors.New("an Asynq task has this id, but is not in the queue of its type")
	ErrBadID       = errors.New("job id is not a GUID")
	ErrDuplicateID = errors.New("job id is in use")
	ErrInvalid     = errors.New("invalid value")
	ErrUnavailable = errors.New("the store is unavailable")
	ErrRefused     = errors.New("the store refused the call")
	ErrFull        = errors.New("the store is full")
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

// StoreError turns the error of a call to Redis into ErrRefused or ErrUnavailable.
func StoreError(err error) error {
	switch {
	case err == nil || errors.Is(err, ErrUnavailable):
		return err
	case hasCode(err, permanentCode) && !hasCode(err, temporaryCode) && !redis.IsMaxClientsError(err):
		return fmt.Errorf("%w: %w", ErrRefused, err)
	}
	return Unavailable(err)
}

// Unavailable wraps an error in ErrUnavailable.
func Unavailable(err error) error { return fmt.Errorf("%w: %w", ErrUnavailable, err) }

// LimitError is the refusal of input past one of the Limits.
type LimitError struct {
	What    string // such as "bytes of metadata"
	Limit   int
	Setting string // the configuration key that sets the limit
}

// OverLimit returns a LimitError.
func OverLimit(what string, limit int, setting string) error {
	return &LimitError{what, limit, setting}
}

func (e *LimitError) Error() string {
	return fmt.Sprintf("more than %d %s (%s)", e.Limit, e.What, e.Setting)
}

// FullRemedy ends each message about a full store.
const FullRemedy = "Delete finished jobs, or give the store more space"

// fullError counts as a LimitError, so that every interface shows its cause to the caller.
type fullError struct {
	why   string
	limit *LimitError
}

// Full returns an ErrFull that says why.
func Full(why string, limit int64) error {
	return &fullError{why, &LimitError{"bytes in the store", int(limit), "maxmemory"}}
}

func (e *fullError) Error() string {
	return fmt.Sprintf("%v: %s. %s", ErrFull, e.why, FullRemedy)
}

func (e *fullError) Unwrap() []error { return []error{ErrFull, e.limit} }

// Excerpt quotes a caller's text in a message, shortened so that the message stays small.
func Excerpt(text string) string {
	const most = 64
	if len(text) > most {
		return fmt.Sprintf("%.*q…", most, text)
	}
	return fmt.Sprintf("%q", text)
}

// Refusal turns a script's verdict against a change into an error.
func Refusal(verdict, id string, mostTypes int) error {
	switch verdict {
	case "duplicate":
		return fmt.Errorf("%w: %s", ErrDuplicateID, id)
	case "too many types":
		return OverLimit("job types", mostTypes, "limits.types")
	}
	return nil
}
