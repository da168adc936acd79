package apiclient

import (
	"cmp"
	"context"
	"math"
	"net/http"
	"net/url"
	"strconv"

	"github.com/jobgate/jobgate/gateway/api"
	"github.com/jobgate/jobgate/tasks"
)

// Schedules returns the schedules of the running gateways.
func (c *Client) Schedules(ctx context.Context) ([]api.Schedule, error) {
	reply, err := get[api.Schedules](ctx, c, "/schedules", nil)
	return reply.Schedules, err
}

// Schedule returns one schedule.
func (c *Client) Schedule(ctx context.Context, name string) (api.Schedule, error) {
	return get[api.Schedule](ctx, c, "/schedules"+segment(name), nil)
}

// History returns a schedule's newest firings: so many, or all if that is 0.
func (c *Client) History(ctx context.Context, name string, most int) ([]api.Firing, error) {
	firings, most := []api.Firing{}, cmp.Or(most, math.MaxInt)
	for query := (url.Values{}); ; {
		query.Set("limit", strconv.Itoa(min(most-len(firings), tasks.MaxPageSize)))
		page, err := get[api.History](ctx, c, "/schedules"+segment(name)+"/history", query)
		if firings = append(firings, page.Firings...); err != nil || page.Next == "" || len(firings) >= most {
			return firings, err
		}
		query.Set("cursor", page.Next)
	}
}

// RunSchedule adds a job of a schedule now.
func (c *Client) RunSchedule(ctx context.Context, name string) (ids []string, err error) {
	added, err := call[api.Added](ctx, c, http.MethodPost, "/schedules"+segment(name)+"/run", nil, nil)
	return added.IDs, err
}

// PauseSchedule tells a schedule to "pause" or to "resume".
func (c *Client) PauseSchedule(ctx context.Context, name, verb string) (api.Schedule, error) {
	return call[api.Schedule](ctx, c, http.MethodPost, "/schedules"+segment(name)+"/"+verb, nil, nil)
}
