package tasks

import (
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
	ids, page, err := s.searchIDs(ctx, filter, cursor, size)
	if err != nil {
		return Page{}, err
	}
	jobs, err := s.Previews(ctx, ids)
	page.Jobs = slices.DeleteFunc(jobs, func(job Job) bool {
		// Reading a job brings its status up to date, which the index may not have been.
		return len(filter.Statuses) > 0 && !slices.Contains(filter.Statuses, job.Status) ||
			!filter.AsOf.IsZero() && filter.matchedSince(job).After(filter.AsOf)
	})
	// An imported job can be dated ahead of the store's clock.
	if len(page.Jobs) > 0 && page.Jobs[0].AddedAt.After(page.AsOf) {
		page.AsOf = page.Jobs[0].AddedAt
	}
	return page, err
}

func (s *Store) searchIDs(ctx context.Context, filter Filter, cursor string, size int) (ids []string, page Page, err error) {
	if size < 1 || size > MaxPageSize {
		return nil, page, fmt.Errorf("%w: a page holds 1 to %d jobs, not %d", ErrInvalid, MaxPageSize, size)
	}
	newest, oldest := "+inf", "-inf"
	if !filter.From.IsZero() {
		oldest = strconv.FormatInt(filter.From.UnixMicro(), 10)
	}
	if !filter.To.IsZero() {
		newest = "(" + strconv.FormatInt(filter.To.UnixMicro(), 10)
	}
	if cursor != "" {
		if _, err := strconv.ParseUint(cursor, 10, 63); err != nil {
			return nil, page, fmt.Errorf("%w: %s is not a cursor from an earlier page", ErrInvalid, conn.Excerpt(cursor))
		}
		newest = "(" + cursor
	}
	statuses, err := filter.statusList()
	if err != nil {
		return nil, page, err
	}
	queue := ""
	if filter.Type != nil {
		queue = Queue(*filter.Type)
	}
	reply, err := s.conn.Run(ctx, searchScript, "newest", newest, "oldest", oldest, "page_size", size,
		"queue", queue, "token", layout.OptionalDigest(filter.UserToken), "machine", layout.OptionalDigest(filter.Worker), "statuses", statuses)
	return resp.Texts(resp.Item(reply, 1)), Page{Next: resp.Text(reply, 0), AsOf: resp.Time(resp.ParseInt(resp.Text(reply, 2)))}, err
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

func (f Filter) statusList() (string, error) { return conn.StatusList(f.Statuses, Statuses) }
