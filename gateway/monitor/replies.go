package monitor

import (
	"encoding/json"
	"errors"
	"net/http"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/admin"
)

// refusal is an error that asynqmon has given a status already.
type refusal struct {
	status  int
	message string
}

func (r *refusal) Error() string { return r.message }

func (do operation) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	reply, err := do(w, r)
	switch {
	case err != nil:
		// The front end shows the body as text.
		http.Error(w, err.Error(), statusOf(err))
	case reply == nil:
		w.WriteHeader(http.StatusNoContent)
	default:
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(reply)
	}
}

func statusOf(err error) int {
	var refused *refusal
	switch {
	case errors.As(err, &refused):
		return refused.status
	case errors.Is(err, errNoRoute), errors.Is(err, tasks.ErrNotFound):
		return http.StatusNotFound
	case errors.Is(err, tasks.ErrInvalid), errors.Is(err, admin.ErrQueueInUse):
		return http.StatusBadRequest
	case errors.Is(err, errSharedID):
		return http.StatusConflict
	case errors.Is(err, tasks.ErrUnavailable):
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}
