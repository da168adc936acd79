package tasks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/jobgate/jobgate/tasks/internal/conn"
	"github.com/jobgate/jobgate/tasks/internal/layout"
	"github.com/jobgate/jobgate/tasks/internal/resp"
)

var searchScript = conn.NewScript(scripts, "search", conn.Transient)

const (
	// MaxPageSize is the most jobs that one Search returns.
	MaxPageSize = 500
	// PreviewLength is the most bytes of metadata that a found job carries.
	PreviewLength = 256
)

// Filter selects jobs. A zero field selects any.
type Filter struct {
	Statuses  []Status
	Type      *string // empty: untyped jobs
	UserToken *string
	Worker    *string
	From, To  time.Time // added at From or later, and before To
	// AsOf leaves out the jobs that have come to match since then. Take it from
	// a Page, so that a change to the jobs that somebody saw touches no others.
	AsOf time.Time
}

// Page is one page of search results, newest first.
type Page struct {
	// Jobs have only the start of their metadata.
	Jobs []Job `json:"jobs"`
	// Next resumes the search, and is empty at the end. A page can be short, even
	// empty, and still have a next: each call checks a bounded number of jobs.
	Next string `json:"next,omitempty"`
	// AsOf is the time of the search, by the store's clock.
	AsOf time.Time `json:"as_of"`
}

// Search returns about size jobs that match a filter. Pass an empty cursor for the first page.
func (s *Store) Search(ctx context.Context, filter Filter, cursor string, size int) (Page, error) {
	oldest, newest := layout.AddedRange(filter.From, filter.To)
	newest, badPage := pageStart(newest, cursor, size, "jobs")
	statuses, badStatus := conn.StatusList(filter.Statuses, Statuses)
	if err := cmp.Or(badPage, badStatus); err != nil {
		return Page{}, err
	}
	queue := ""
	if filter.Type != nil {
		queue = Queue(*filter.Type)
	}
	reply, err := s.conn.Run(ctx, searchScript, "newest", newest, "oldest", oldest, "page_size", size,
		"queue", queue, "token", layout.OptionalDigest(filter.UserToken), "machine", layout.OptionalDigest(filter.Worker), "statuses", statuses)
	if err != nil {
		return Page{}, err
	}
	jobs, err := s.Previews(ctx, resp.Texts(resp.Item(reply, 1)))
	page := Page{Jobs: slices.DeleteFunc(jobs, filter.excludes), Next: resp.Text(reply, 0), AsOf: resp.Time(resp.ParseInt(resp.Text(reply, 2)))}
	// An imported job can be dated ahead of the store's clock.
	if len(page.Jobs) > 0 && page.Jobs[0].AddedAt.After(page.AsOf) {
		page.AsOf = page.Jobs[0].AddedAt
	}
	return page, err
}

// pageStart checks the request for a page, and returns its bound in a list by added time.
func pageStart(first, cursor string, size int, items string) (string, error) {
	if size < 1 || size > MaxPageSize {
		return "", fmt.Errorf("%w: a page holds 1 to %d %s, not %d", ErrInvalid, MaxPageSize, items, size)
	}
	if cursor == "" {
		return first, nil
	}
	if _, err := strconv.ParseUint(cursor, 10, 63); err != nil {
		return "", fmt.Errorf("%w: %s is not a cursor from an earlier page", ErrInvalid, conn.Excerpt(cursor))
	}
	return "(" + cursor, nil
}

// excludes checks what the index cannot tell. Reading a job may also have brought its status up to date.
func (f Filter) excludes(job Job) bool {
	return len(f.Statuses) > 0 && !slices.Contains(f.Statuses, job.Status) || !f.AsOf.IsZero() && f.matchedSince(job).After(f.AsOf)
}

// matchedSince returns when a job came to match, as far as its record tells.
func (f Filter) matchedSince(job Job) time.Time {
	has := func(status Status) bool { return slices.Contains(f.Statuses, status) }
	// A job that goes from waiting to running, or back, stays within a filter that has both.
	byStatus := len(f.Statuses) > 0 && (job.Status.Final() || !has(New) || !has(Started))
	switch {
	case byStatus && job.Status != Started:
		return job.UpdatedAt
	case (byStatus || f.Worker != nil) && job.StartedAt.After(job.AddedAt):
		return job.StartedAt
	}
	return job.AddedAt
}
