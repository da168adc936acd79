package api

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/jobgate/jobgate/gateway/limits"
	"github.com/jobgate/jobgate/tasks"
)

var errNoRoute = errors.New("no such operation")

// Problem is the body of every refusal.
type Problem struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// Refuse sends a refusal in the API's form.
func Refuse(w http.ResponseWriter, status int, code, message string) {
	send(w, status, Problem{Code: code, Message: message})
}

func (a *API) refuse(w http.ResponseWriter, err error) {
	status, code := classify(err)
	if errors.Is(err, tasks.ErrRefused) {
		// Until an operator acts, every call may meet this.
		a.sometimes.Do(func() { a.log.Error("API calls are failing", "error", err) })
	} else if status == http.StatusInternalServerError {
		a.log.Error("an API call failed", "error", err)
	}
	Refuse(w, status, code, err.Error())
}

func classify(err error) (status int, code string) {
	var limit *tasks.LimitError
	switch {
	case errors.Is(err, tasks.ErrNotFound), errors.Is(err, tasks.ErrNoSchedule):
		return http.StatusNotFound, "not_found"
	case errors.Is(err, errNoRoute):
		return http.StatusNotFound, "no_operation"
	case errors.Is(err, tasks.ErrBadID):
		return http.StatusBadRequest, "bad_id"
	case errors.Is(err, tasks.ErrInvalid):
		return http.StatusBadRequest, "invalid"
	case errors.Is(err, tasks.ErrDuplicateID):
		return http.StatusConflict, "duplicate_id"
	case errors.Is(err, tasks.ErrOverlap):
		return http.StatusConflict, "overlap"
	case errors.As(err, &limit):
		return http.StatusRequestEntityTooLarge, "limit"
	case errors.Is(err, tasks.ErrUnavailable), errors.Is(err, limits.ErrBusy):
		return http.StatusServiceUnavailable, "unavailable"
	}
	return http.StatusInternalServerError, "internal"
}

func invalid(format string, values ...any) error {
	return fmt.Errorf("%w: %w", tasks.ErrInvalid, fmt.Errorf(format, values...))
}
