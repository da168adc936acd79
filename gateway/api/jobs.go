package api

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/workers"
)

const defaultPageSize = 50

// Added lists the ids of new jobs, in the order of the request.
type Added struct {
	IDs []string `json:"ids"`
}

// Job is a job's record, and why it waits if it is New.
type Job struct {
	tasks.Job
	Waiting *workers.Waiting `json:"waiting,omitempty"`
}

// Page is one page of search results; see tasks.Page.
type Page struct {
	Jobs []Job     `json:"jobs"`
	Next string    `json:"next,omitempty"`
	AsOf time.Time `json:"as_of,omitzero"`
}

// AbortOptions is the body of an abort.
type AbortOptions struct {
	Reason *string `json:"reason"`
}

// Changed counts the jobs that a call changed. Next resumes a bulk change that is not done yet.
type Changed struct {
	Changed int    `json:"changed"`
	Next    string `json:"next,omitempty"`
}

// Runs is a job's history.
type Runs struct {
	Runs []tasks.RunRecord `json:"runs"`
}

func (a *API) addJobs(w http.ResponseWriter, r *http.Request) (any, error) {
	jobs, err := a.readJobs(w, r)
	if err != nil {
		return nil, err
	}
	ids, err := a.store.Add(r.Context(), jobs...)
	if err == nil {
		send(w, http.StatusCreated, Added{ids})
	}
	return nil, err
}

func (a *API) getJob(_ http.ResponseWriter, r *http.Request) (any, error) {
	job, err := a.store.Get(r.Context(), r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	jobs := []Job{{Job: *job}}
	err = a.explainWaits(r.Context(), jobs)
	return jobs[0], err
}

func (a *API) searchJobs(_ http.ResponseWriter, r *http.Request) (any, error) {
	query := r.URL.Query()
	filter, badFilter := readFilter(query)
	size, badSize := readNumber(query, "limit", defaultPageSize)
	explain, badFlag := readFlag(query, "waiting")
	if err := cmp.Or(badFilter, badSize, badFlag); err != nil {
		return nil, err
	}
	found, err := a.store.Search(r.Context(), filter, query.Get("cursor"), size)
	page := Page{Jobs: withoutWaits(found.Jobs), Next: found.Next, AsOf: found.AsOf}
	if explain && err == nil {
		err = a.explainWaits(r.Context(), page.Jobs)
	}
	return page, err
}

func withoutWaits(found []tasks.Job) []Job {
	jobs := make([]Job, len(found))
	for i, job := range found {
		jobs[i].Job = job
	}
	return jobs
}

func (a *API) explainWaits(ctx context.Context, jobs []Job) error {
	var ids []string
	var waiting []*Job
	for i, job := range jobs {
		if job.Status == tasks.New {
			ids, waiting = append(ids, job.ID), append(waiting, &jobs[i])
		}
	}
	if len(ids) == 0 {
		return nil
	}
	fleet, err := workers.Of(a.store).Fleet(ctx)
	if err != nil {
		return err
	}
	reasons, err := workers.Of(a.store).WhyWaiting(ctx, fleet, ids...)
	for i, reason := range reasons {
		waiting[i].Waiting = reason
	}
	return err
}

func (a *API) abortJob(w http.ResponseWriter, r *http.Request) (any, error) {
	var options AbortOptions
	if err := a.readOptions(w, r, &options); err != nil {
		return nil, err
	}
	ended, err := a.control.AbortUnfinished(r.Context(), r.PathValue("id"), options.Reason)
	if err != nil || ended != "" {
		return Changed{}, err
	}
	return Changed{Changed: 1}, nil
}

func (a *API) resetJob(w http.ResponseWriter, r *http.Request) (any, error) {
	var changes tasks.Changes
	if err := a.readOptions(w, r, &changes); err != nil {
		return nil, err
	}
	_, err := a.control.Reset(r.Context(), r.PathValue("id"), changes)
	return Changed{Changed: 1}, err
}

func (a *API) deleteJob(_ http.ResponseWriter, r *http.Request) (any, error) {
	return Changed{Changed: 1}, a.control.Delete(r.Context(), r.PathValue("id"))
}

// getMetadata is for payloads that are not text, which JSON cannot carry.
func (a *API) getMetadata(w http.ResponseWriter, r *http.Request) (any, error) {
	job, err := a.store.Get(r.Context(), r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	return sendBytes(w, "application/octet-stream", []byte(*cmp.Or(job.Metadata, new(""))))
}

func (a *API) getRuns(_ http.ResponseWriter, r *http.Request) (any, error) {
	runs, err := a.store.Runs(r.Context(), r.PathValue("id"))
	return Runs{runs}, err
}

// runText serves what a job wrote, which is often XML or HTML, as plain text.
func (a *API) runText(read func(ctx context.Context, id string, run int) (string, error)) func(http.ResponseWriter, *http.Request) (any, error) {
	return func(w http.ResponseWriter, r *http.Request) (any, error) {
		run, err := readNumber(r.URL.Query(), "run", 0)
		if err != nil {
			return nil, err
		}
		text, err := read(r.Context(), r.PathValue("id"), run)
		if err != nil {
			return nil, err
		}
		return sendBytes(w, "text/plain; charset=utf-8", []byte(text))
	}
}

func (a *API) getParts(_ http.ResponseWriter, r *http.Request) (any, error) {
	size, err := readNumber(r.URL.Query(), "limit", defaultPageSize)
	if err != nil {
		return nil, err
	} else if size < 1 || size > tasks.MaxPageSize {
		return nil, invalid("limit is %d, and can be 1 to %d", size, tasks.MaxPageSize)
	}
	ids, err := a.store.Parts(r.Context(), r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	parts, err := a.store.Previews(r.Context(), ids[:min(size, len(ids))])
	if err != nil {
		return nil, err
	}
	page := Page{Jobs: withoutWaits(parts)}
	return page, a.explainWaits(r.Context(), page.Jobs)
}
