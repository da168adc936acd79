package tasks

import (
	"fmt"
	"unicode/utf8"

	"github.com/jobgate/jobgate/tasks/internal/conn"
)

// Limits bound what callers can store. Each refusal names the limit's setting.
type Limits struct {
	Metadata   int // bytes of metadata in one job
	Batch      int // jobs in one Add
	TypeLength int // characters in a job type
	Types      int // job types in the store
	UserToken  int // bytes in a user token
	Messages   int // bytes of output kept for one run
}

// DefaultLimits apply unless the configuration sets others.
var DefaultLimits = Limits{
	Metadata:   4 << 20,
	Batch:      10_000,
	TypeLength: 100,
	Types:      1_000,
	UserToken:  64 << 10,
	Messages:   256 << 10,
}

// CheckType refuses a job type that cannot be stored.
func (l Limits) CheckType(jobType string) error {
	if utf8.RuneCountInString(jobType) > l.TypeLength {
		return conn.OverLimit("characters in a job type", l.TypeLength, "limits.type_length")
	}
	if !utf8.ValidString(jobType) {
		return fmt.Errorf("%w: job type %s is not UTF-8", ErrInvalid, conn.Excerpt(jobType))
	}
	return nil
}

// CheckMetadata refuses metadata that is too long.
func (l Limits) CheckMetadata(metadata string) error {
	if len(metadata) > l.Metadata {
		return conn.OverLimit("bytes of metadata", l.Metadata, "limits.metadata")
	}
	return nil
}

// CheckUserToken refuses a user token that cannot be stored.
func (l Limits) CheckUserToken(token string) error {
	if len(token) > l.UserToken {
		return conn.OverLimit("bytes in a user token", l.UserToken, "limits.user_token")
	}
	if !utf8.ValidString(token) {
		return fmt.Errorf("%w: the user token is not UTF-8", ErrInvalid)
	}
	return nil
}
