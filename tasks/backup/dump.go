package backup

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/internal/conn"
	"github.com/jobgate/jobgate/tasks/internal/layout"
	"github.com/jobgate/jobgate/tasks/internal/resp"
)

var (
	dumpPageScript   = conn.NewScript(scripts, "dump_page", conn.Transient)
	dumpLocateScript = conn.NewScript(scripts, "dump_locate", conn.Transient)
	countPlainScript = conn.NewScript(scripts, "count_plain", conn.Transient)
)

// Selection says which jobs Dump gives. A zero field selects any.
type Selection struct {
	Statuses []tasks.Status
	Types    []string
	From, To time.Time // added at From or later, and before To

	changedBefore time.Time // set by Expired
}

// Dump yields the selected jobs, oldest first, in flat memory. It meets each job
// that exists throughout exactly once, however that changes meanwhile. Unfinished
// parts are left out, since their fleet job makes them anew.
func (s *Store) Dump(ctx context.Context, selection Selection) iter.Seq2[*Snapshot, error] {
	return func(yield func(*Snapshot, error) bool) {
		for cursor, more := "", true; more; more = cursor != "" {
			page, err := s.dumpPage(ctx, selection, cursor)
			for ids := page.ids; err == nil && len(ids) > 0; {
				var hashes []jobHash
				hashes, ids, err = s.readSome(ctx, selection, ids)
				// One at a time, since decompressed output can be far larger than what was read.
				for _, hash := range hashes {
					job, err := hash.snapshot()
					if err != nil {
						yield(nil, err)
						return
					} else if selection.stillHas(job) && !yield(job, nil) {
						return
					}
				}
			}
			if cursor = page.next; err != nil {
				yield(nil, err)
				return
			}
		}
	}
}

// Count returns how many jobs a selection has now.
func (s *Store) Count(ctx context.Context, selection Selection) (int, error) {
	page, err := s.dumpPage(ctx, selection, "")
	return page.left, err
}

// AdoptAll makes jobs of the plain Asynq tasks that maintenance has yet to find. It
// returns, by queue, how many unfinished tasks are still no jobs.
func (s *Store) AdoptAll(ctx context.Context) (others map[string]int, err error) {
	queues, err := s.conn.Run(ctx, countPlainScript)
	for _, row := range resp.List(queues) {
		if queue := resp.Text(row, 0); resp.Int(row, 2) == 1 || conn.GetsMisplacedTasks(queue) {
			err = cmp.Or(err, s.conn.AdoptQueue(ctx, queue, int(resp.Int(row, 1))))
		}
	}
	if err != nil {
		return nil, err
	}
	queues, err = s.conn.Run(ctx, countPlainScript)
	others = map[string]int{}
	for _, row := range resp.List(queues) {
		others[resp.Text(row, 0)] = int(resp.Int(row, 1))
	}
	return others, err
}

// stillHas checks what can have changed since a job was listed.
func (s Selection) stillHas(job *Snapshot) bool {
	return (len(s.Statuses) == 0 || slices.Contains(s.Statuses, job.Status)) &&
		(s.changedBefore.IsZero() || job.UpdatedAt.Before(s.changedBefore))
}

type dumpPage struct {
	ids  []string
	left int
	next string
}

func (s *Store) dumpPage(ctx context.Context, selection Selection, cursor string) (dumpPage, error) {
	statuses, err := conn.StatusList(slices.Compact(slices.Sorted(slices.Values(selection.Statuses))), tasks.Statuses)
	if err != nil {
		return dumpPage{}, err
	}
	oldest, newest := layout.AddedRange(selection.From, selection.To)
	var queues []string
	for _, jobType := range selection.Types {
		if queue := tasks.Queue(jobType); !slices.Contains(queues, queue) {
			queues = append(queues, queue)
		}
	}
	reply, err := s.conn.Run(ctx, dumpPageScript, "oldest", cmp.Or(cursor, oldest), "newest", newest, "statuses", statuses, "queues", queues)
	type listed struct {
		id    string
		added float64
	}
	var all []listed
	for _, entries := range resp.List(resp.Item(reply, 2)) {
		for id, score := range resp.Pairs(entries) {
			added, _ := strconv.ParseFloat(score, 64)
			all = append(all, listed{id, added})
		}
	}
	slices.SortStableFunc(all, func(a, b listed) int { return cmp.Compare(a.added, b.added) })
	page := dumpPage{next: resp.Text(reply, 0), left: int(resp.Int(reply, 1))}
	for _, job := range all {
		page.ids = append(page.ids, job.id)
	}
	return page, err
}

// jobHash is a job as it was read, with what dump_locate.lua said of it.
type jobHash struct {
	id     string
	fields []any
	place  any
}

func (h jobHash) snapshot() (*Snapshot, error) {
	if schedule := resp.Text(h.place, 3); schedule != "" {
		h.fields = append(h.fields, "schedule", schedule) // for restore.lua
	}
	job, err := decodeSnapshot(h.id, h.fields)
	if err != nil {
		return nil, err
	}
	if job.UniqueUntil = resp.Time(resp.Int(h.place, 2)); job.Status == tasks.New {
		job.DueAt = resp.Time(resp.Int(h.place, 1))
	}
	return job, nil
}

// readSome reads as many of the first jobs as fit in little memory, and returns the ids that are left.
func (s *Store) readSome(ctx context.Context, selection Selection, ids []string) (jobs []jobHash, left []string, err error) {
	const mostJobs = 200
	located, err := s.conn.Run(ctx, dumpLocateScript, "changed_before", resp.Milliseconds(selection.changedBefore), "ids", ids[:min(len(ids), mostJobs)])
	if err != nil {
		return nil, nil, err
	}
	pipeline, hashes := s.conn.Redis.Pipeline(), make([]*redis.Cmd, len(resp.List(located)))
	for i, place := range resp.List(located) {
		if key := resp.Text(place, 0); key != "" {
			hashes[i] = pipeline.Do(ctx, "HGETALL", key)
		}
	}
	if _, err := pipeline.Exec(ctx); err != nil {
		return nil, nil, conn.StoreError(err)
	}
	for i, hash := range hashes {
		if hash == nil {
			continue
		}
		fields := resp.List(hash.Val())
		if len(fields) == 0 {
			// It has changed its type or been deleted since it was located.
			return jobs, ids[i:], nil
		}
		jobs = append(jobs, jobHash{ids[i], fields, resp.Item(located, i)})
	}
	return jobs, ids[len(hashes):], nil
}
