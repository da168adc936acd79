package monitor

import (
	"fmt"
	"net/http"

	"github.com/jobgate/jobgate/tasks/admin"
)

func (m *monitor) pauseOrResume(_ http.ResponseWriter, r *http.Request) (any, error) {
	aliased, verb := cutVerb(r.PathValue("queue"))
	queue := realName(aliased)
	switch verb {
	case "pause":
		return nil, m.record(r, m.inspector.PauseQueue(queue), "queue paused", "queue", queue)
	case "resume":
		return nil, m.record(r, m.inspector.UnpauseQueue(queue), "queue resumed", "queue", queue)
	}
	return nil, fmt.Errorf("%w: a queue can be paused, resumed or deleted", errNoRoute)
}

// deleteQueue takes only an empty queue, as in asynqmon, whose dialog says so.
func (m *monitor) deleteQueue(_ http.ResponseWriter, r *http.Request) (any, error) {
	queue := realName(r.PathValue("queue"))
	return nil, m.record(r, admin.Of(m.store).DropQueue(r.Context(), queue), "queue deleted", "queue", queue)
}
