package monitor

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/admin"
)

// maxBatchBody is far more than the ids of one page.
const maxBatchBody = 1 << 20

// button is one of asynqmon's four changes, with the keys that its front end
// expects in the replies.
type button struct {
	states                []string
	done, failed, counted string
}

var buttons = map[string]button{
	"cancel":  {[]string{"active"}, "canceled_ids", "error_ids", ""},
	"archive": {[]string{"pending", "scheduled", "retry", "aggregating"}, "archived_ids", "error_ids", "archived"},
	"run":     {[]string{"scheduled", "retry", "aggregating", "archived"}, "pending_ids", "error_ids", "scheduled"},
	"delete":  {[]string{"pending", "scheduled", "retry", "aggregating", "archived", "completed"}, "deleted_ids", "failed_ids", "deleted"},
}

// cutVerb splits "name:verb". Names may hold colons too.
func cutVerb(segment string) (name, verb string) {
	if at := strings.LastIndexByte(segment, ':'); at >= 0 {
		return segment[:at], segment[at+1:]
	}
	return segment, ""
}

// changeOne serves POST …/pending_tasks/ID:archive and DELETE …/pending_tasks/ID.
func (m *monitor) changeOne(_ http.ResponseWriter, r *http.Request) (any, error) {
	id, verb := r.PathValue("task"), "delete"
	if r.Method == http.MethodPost {
		id, verb = cutVerb(id)
	}
	c, err := m.newChange(r, r.PathValue("list"), verb)
	if err != nil {
		return nil, err
	}
	return nil, c.apply(r.Context(), realName(id))
}

// changeMany serves …/pending_tasks:batch_archive and …/pending_tasks:archive_all.
func (m *monitor) changeMany(w http.ResponseWriter, r *http.Request) (any, error) {
	list, verb := cutVerb(r.PathValue("list"))
	verb, isBatch := strings.CutPrefix(verb, "batch_")
	verb, isAll := strings.CutSuffix(verb, "_all")
	if isBatch == isAll {
		return nil, fmt.Errorf("%w: a list is changed in a batch, or all of it", errNoRoute)
	}
	c, err := m.newChange(r, list, verb)
	switch {
	case err != nil:
		return nil, err
	case isBatch:
		return changeBatch(w, r, c)
	default:
		return changeAll(w, r, c)
	}
}

func changeBatch(w http.ResponseWriter, r *http.Request, c *change) (any, error) {
	var batch struct {
		IDs []string `json:"task_ids"`
	}
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBatchBody))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&batch); err != nil {
		return nil, fmt.Errorf("%w: expected task_ids, in at most %d bytes: %w", tasks.ErrInvalid, maxBatchBody, err)
	}
	ids := make([]string, len(batch.IDs))
	for i, id := range batch.IDs {
		ids[i] = realName(id)
	}
	changed, err := c.applyToEach(r.Context(), ids)
	keys := buttons[c.verb]
	reply := map[string][]string{keys.done: {}, keys.failed: {}}
	for i, id := range batch.IDs {
		key := keys.failed
		if slices.Contains(changed, ids[i]) {
			key = keys.done
		}
		reply[key] = append(reply[key], id)
	}
	return reply, err
}

// changeAll leaves alone the tasks that join the list while it works.
func changeAll(w http.ResponseWriter, r *http.Request, c *change) (any, error) {
	// The front end cannot ask for the rest, so a long list takes as long as it takes.
	_ = http.NewResponseController(w).SetWriteDeadline(time.Time{})
	ids, err := admin.Of(c.store).ListedIDs(r.Context(), c.list)
	if err != nil {
		return nil, err
	}
	changed, err := c.applyToEach(r.Context(), ids)
	if err != nil {
		return nil, fmt.Errorf("after changing %d tasks: %w", len(changed), err)
	}
	if key := buttons[c.verb].counted; key != "" {
		return map[string]int{key: len(changed)}, nil
	}
	return nil, nil
}
