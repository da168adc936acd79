package api

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/jobgate/jobgate/gateway/audit"
	"github.com/jobgate/jobgate/tasks"
)

// bulkTime is how long one call works before it hands back a cursor, so that it
// ends well within the timeouts of clients and proxies.
const bulkTime = 5 * time.Second

func (a *API) abortMany(w http.ResponseWriter, r *http.Request) (any, error) {
	var options AbortOptions
	if err := a.readOptions(w, r, &options); err != nil {
		return nil, err
	}
	return a.changeMany(r, audit.Aborting(options.Reason))
}

func (a *API) resetMany(w http.ResponseWriter, r *http.Request) (any, error) {
	var changes tasks.Changes
	if err := a.readOptions(w, r, &changes); err != nil {
		return nil, err
	}
	return a.changeMany(r, audit.Resetting(changes))
}

func (a *API) deleteMany(w http.ResponseWriter, r *http.Request) (any, error) {
	// A filter sent in the body must be refused, not ignored.
	if err := a.readOptions(w, r, &struct{}{}); err != nil {
		return nil, err
	}
	return a.changeMany(r, audit.Deleting())
}

func (a *API) changeMany(r *http.Request, change audit.Bulk) (any, error) {
	query := r.URL.Query()
	filter, badFilter := readFilter(query)
	all, badFlag := readFlag(query, "all")
	size, badSize := readNumber(query, "limit", tasks.MaxPageSize)
	if err := cmp.Or(badFilter, badFlag, badSize); err != nil {
		return nil, err
	}
	if !all && !slices.ContainsFunc(filterParameters, query.Has) {
		return nil, invalid("give a filter, or all=true to change every job")
	}
	total := Changed{Next: query.Get("cursor")}
	for began := time.Now(); ; {
		changed, next, err := a.control.Apply(r.Context(), change, filter, total.Next, size)
		total.Changed, total.Next = total.Changed+changed, next
		if err != nil && total.Changed > 0 {
			err = fmt.Errorf("after changing %d jobs: %w", total.Changed, err)
		}
		if err != nil || next == "" || query.Has("limit") || time.Since(began) > bulkTime {
			return total, err
		}
	}
}
