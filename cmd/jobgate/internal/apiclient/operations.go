package apiclient

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/jobgate/jobgate/gateway/api"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/admin"
)

// Add stores jobs, all or none, and returns their ids.
func (c *Client) Add(ctx context.Context, jobs []tasks.NewJob) ([]string, error) {
	added, err := call[api.Added](ctx, c, http.MethodPost, "/jobs", nil, jobs)
	return added.IDs, err
}

// Job returns a job, and why it waits.
func (c *Client) Job(ctx context.Context, id string) (api.Job, error) {
	return get[api.Job](ctx, c, "/jobs"+segment(id), nil)
}

// Runs returns a job's runs, oldest first.
func (c *Client) Runs(ctx context.Context, id string) ([]tasks.RunRecord, error) {
	history, err := get[api.Runs](ctx, c, "/jobs"+segment(id)+"/runs", nil)
	return history.Runs, err
}

// Metadata returns a job's metadata byte for byte.
func (c *Client) Metadata(ctx context.Context, id string) (string, error) {
	return c.text(ctx, http.MethodGet, "/jobs"+segment(id)+"/metadata", nil, nil)
}

// Messages returns the output of one run.
func (c *Client) Messages(ctx context.Context, id string, run int) (string, error) {
	return c.text(ctx, http.MethodGet, "/jobs"+segment(id)+"/messages", url.Values{"run": {strconv.Itoa(run)}}, nil)
}

// Report returns the long report of one run.
func (c *Client) Report(ctx context.Context, id string, run int) (string, error) {
	return c.text(ctx, http.MethodGet, "/jobs"+segment(id)+"/report", url.Values{"run": {strconv.Itoa(run)}}, nil)
}

// Parts returns the first of a fleet job's failed and open parts.
func (c *Client) Parts(ctx context.Context, id string, most int) ([]api.Job, error) {
	page, err := get[api.Page](ctx, c, "/jobs"+segment(id)+"/parts", url.Values{"limit": {strconv.Itoa(most)}})
	return page.Jobs, err
}

// Search yields the jobs that match a query, newest first, in pages that are not
// empty. It stops after an error, or after so many jobs unless that is 0.
func (c *Client) Search(ctx context.Context, query url.Values, most int) iter.Seq2[[]api.Job, error] {
	return func(yield func([]api.Job, error) bool) {
		next := url.Values{}
		maps.Copy(next, query)
		for left := cmp.Or(most, math.MaxInt); left > 0; {
			next.Set("limit", strconv.Itoa(min(left, tasks.MaxPageSize)))
			page, err := get[api.Page](ctx, c, "/jobs", next)
			if err != nil {
				yield(nil, err)
				return
			}
			page.Jobs = page.Jobs[:min(len(page.Jobs), left)]
			if len(page.Jobs) > 0 && !yield(page.Jobs, nil) || page.Next == "" {
				return
			}
			left -= len(page.Jobs)
			next.Set("cursor", page.Next)
		}
	}
}

// AsOf returns the value of as_of that keeps a query to the jobs that match it now.
func (c *Client) AsOf(ctx context.Context, query url.Values) (string, error) {
	first := url.Values{"limit": {"1"}}
	maps.Copy(first, query)
	page, err := get[api.Page](ctx, c, "/jobs", first)
	return page.AsOf.Format(time.RFC3339Nano), err
}

// Change is an abort, a reset or a delete, with the body that the API takes for it.
type Change struct {
	Verb    string
	Options any
}

// Change changes one job. Only an abort can leave it as it is.
func (c *Client) Change(ctx context.Context, change Change, id string) (changed bool, err error) {
	method, path := http.MethodPost, "/jobs"+segment(id)+"/"+change.Verb
	if change.Verb == "delete" {
		method, path = http.MethodDelete, "/jobs"+segment(id)
	}
	reply, err := call[api.Changed](ctx, c, method, path, nil, change.Options)
	return reply.Changed > 0, err
}

// ChangeAll changes every job that matches a filter, which may be empty.
func (c *Client) ChangeAll(ctx context.Context, change Change, filter url.Values) (changed int, err error) {
	next := url.Values{"all": {"true"}}
	maps.Copy(next, filter)
	for {
		reply, err := call[api.Changed](ctx, c, http.MethodPost, "/bulk/"+change.Verb, next, change.Options)
		if err != nil && changed > 0 {
			err = fmt.Errorf("after changing at least %d jobs: %w", changed, err)
		}
		if changed += reply.Changed; err != nil || reply.Next == "" {
			return changed, err
		}
		next.Set("cursor", reply.Next)
	}
}

// Queues returns the job types that have jobs or workers.
func (c *Client) Queues(ctx context.Context) ([]admin.QueueInfo, error) {
	reply, err := get[api.Queues](ctx, c, "/queues", nil)
	return reply.Queues, err
}

// Fleet returns the live daemons and the paused machines.
func (c *Client) Fleet(ctx context.Context) (api.Fleet, error) {
	return get[api.Fleet](ctx, c, "/workers", nil)
}

// PauseMachine tells a machine to "pause" or to "resume".
func (c *Client) PauseMachine(ctx context.Context, name, verb string) (api.Machine, error) {
	return call[api.Machine](ctx, c, http.MethodPost, "/workers"+segment(name)+"/"+verb, nil, nil)
}
