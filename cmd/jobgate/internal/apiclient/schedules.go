package apiclient

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/jobgate/jobgate/gateway/api"
	"github.com/jobgate/jobgate/tasks"
)

// Schedules returns the schedules of the running gateways.
func (c *Client) Schedules(ctx context.Context) ([]api.Schedule, error) {
	var reply api.Schedules
	err := c.call(ctx, http.MethodGet, "/schedules", nil, nil, &reply)
	return reply.Schedules, err
}

// Schedule returns one schedule.
func (c *Client) Schedule(ctx context.Context, name string) (state api.Schedule, err error) {
	err = c.call(ctx, http.MethodGet, "/schedules"+segment(name), nil, nil, &state)
	return state, err
}

// History returns a schedule's newest firings: so many, or all if that is 0.
func (c *Client) History(ctx context.Context, name string, most int) ([]api.Firing, error) {
	firings := []api.Firing{}
	for query := (url.Values{}); ; {
		size := tasks.MaxPageSize
		if most > 0 {
			size = min(size, most-len(firings))
		}
		query.Set("limit", strconv.Itoa(size))
		var page api.History
		err := c.call(ctx, http.MethodGet, "/schedules"+segment(name)+"/history", query, nil, &page)
		if firings = append(firings, page.Firings...); err != nil || page.Next == "" || most > 0 && len(firings) >= most {
			return firings, err
		}
		query.Set("cursor", page.Next)
	}
}

// RunSchedule adds a job of a schedule now.
func (c *Client) RunSchedule(ctx context.Context, name string) (ids []string, err error) {
	var added api.Added
	err = c.call(ctx, http.MethodPost, "/schedules"+segment(name)+"/run", nil, nil, &added)
	return added.IDs, err
}

// PauseSchedule tells a schedule to "pause" or to "resume".
func (c *Client) PauseSchedule(ctx context.Context, name, verb string) (state api.Schedule, err error) {
	err = c.call(ctx, http.MethodPost, "/schedules"+segment(name)+"/"+verb, nil, nil, &state)
	return state, err
}
