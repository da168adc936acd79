package monitor

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/hibiken/asynq"

	"github.com/jobgate/jobgate/gateway/audit"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/admin"
)

const via = "asynqmon"

var errSharedID = errors.New("a job has the same id as this task, and Asynq's cancel would stop both")

// change is what one button does to the tasks of one list. A task that has left
// the list since the page showed it is not touched.
type change struct {
	*monitor
	request *http.Request
	verb    string
	list    admin.AsynqList
	control *audit.Control
}

func (m *monitor) newChange(r *http.Request, listName, verb string) (*change, error) {
	state, isList := strings.CutSuffix(listName, "_tasks")
	list := admin.AsynqList{Queue: realName(r.PathValue("queue")), State: state, Group: realName(r.PathValue("group"))}
	if !isList || !slices.Contains(buttons[verb].states, state) || r.Method == http.MethodDelete && verb != "delete" {
		return nil, fmt.Errorf("%w: %s of %.40q on %.40q", errNoRoute, r.Method, verb, listName)
	}
	return &change{monitor: m, request: r, verb: verb, list: list, control: audit.NewControl(m.store, m.log, via)}, nil
}

func (c *change) apply(ctx context.Context, id string) error {
	err := c.applyToJob(admin.Within(ctx, c.list), id)
	if errors.Is(err, tasks.ErrForeign) {
		return c.record(c.request, c.applyToForeign(ctx, id), "foreign task changed", "action", c.verb, "queue", c.list.Queue, "task", id)
	} else if errors.Is(err, tasks.ErrNotFound) {
		return fmt.Errorf("%w among the %s tasks of this queue", err, c.list.State)
	}
	return err
}

// applyToEach passes over the tasks that have moved on or are refused.
func (c *change) applyToEach(ctx context.Context, ids []string) (changed []string, err error) {
	return admin.ApplyTo(ctx, func(ctx context.Context, id string) error {
		err := c.apply(ctx, id)
		if errors.Is(err, errSharedID) {
			return tasks.ErrNotFound
		}
		return err
	}, ids)
}

func (c *change) applyToJob(ctx context.Context, id string) (err error) {
	switch {
	case c.verb == "cancel":
		_, err = c.control.Abort(ctx, id, new("Cancelled in asynqmon."))
	case c.verb == "archive":
		_, err = c.control.Abort(ctx, id, new("Archived in asynqmon."))
	case c.verb == "delete":
		err = c.control.Delete(ctx, id)
	case c.list.State == "archived":
		_, err = c.control.Reset(ctx, id, tasks.Changes{})
	default:
		err = c.record(c.request, admin.Of(c.store).RunNow(ctx, id), "job made due", "job", id)
	}
	return err
}

// applyToForeign does to another program's task what asynqmon would.
func (c *change) applyToForeign(ctx context.Context, id string) (err error) {
	switch c.verb {
	case "cancel":
		err = c.cancelForeign(ctx, id)
	case "archive":
		err = c.inspector.ArchiveTask(c.list.Queue, id)
	case "delete":
		err = c.inspector.DeleteTask(c.list.Queue, id)
	case "run":
		err = c.inspector.RunTask(c.list.Queue, id)
	}
	if errors.Is(err, asynq.ErrTaskNotFound) {
		return tasks.ErrNotFound
	}
	return err
}

// cancelForeign checks the id first, because Asynq's cancel names no queue, and workerd obeys it too.
func (c *change) cancelForeign(ctx context.Context, id string) error {
	job, err := c.store.Get(ctx, id)
	if err == nil && job.ID == id && !job.Status.Final() {
		return errSharedID
	} else if errors.Is(err, tasks.ErrUnavailable) || errors.Is(err, tasks.ErrRefused) {
		return err
	}
	return c.inspector.CancelProcessing(id)
}

// record logs a change that is none of audit's, unless it failed.
func (m *monitor) record(r *http.Request, failure error, what string, details ...any) error {
	if failure == nil {
		m.log.With("via", via).Info(what, append(details, "by", audit.Caller(r.Context()))...)
	}
	return failure
}
