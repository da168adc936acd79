//go:build linux

package scale

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
)

var storedJobs = flag.Int("jobs", 1_000_000, "the jobs in BenchmarkScale's larger store")

// BenchmarkScale prints the tables of docs/scale.md. It needs 4 GiB of memory.
func BenchmarkScale(b *testing.B) {
	began := time.Now()
	sites := [2]*site{newSite(b, *storedJobs/10), newSite(b, *storedJobs)}
	fmt.Printf("Filled in %s: %d and %d jobs, %d and %d types and workers.\n",
		time.Since(began).Round(time.Second), sites[0].jobs, sites[1].jobs, sites[0].types, sites[1].types)
	printRest(sites)
	printCosts(sites)
	printHolds(sites)
	b.ReportMetric(0, "ns/op")
}

// table prints its heading, then the rows that fill gives.
func table(heading string, fill func(row func(format string, values ...any))) {
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "\n%s\n", heading)
	fill(func(format string, values ...any) { fmt.Fprintf(out, format+"\n", values...) })
	out.Flush()
}

func ms(d time.Duration) float64 { return d.Seconds() * 1000 }

func printRest(sites [2]*site) {
	// One whole period of the slowest timer, which is the audit's.
	const span = 30 * time.Second
	var commands [2]float64
	var cpu [2]time.Duration
	for i, s := range sites {
		commands[i], cpu[i] = s.meter.commands(), s.meter.cpu()
	}
	time.Sleep(span)
	table("At rest\tcommands/s\t% of a core\tconnections\tbytes a job", func(row func(string, ...any)) {
		for i, s := range sites {
			row("%d jobs\t%.0f\t%.2f\t%.0f\t%.0f", s.jobs, (s.meter.commands()-commands[i])/span.Seconds(),
				100*(s.meter.cpu()-cpu[i]).Seconds()/span.Seconds(),
				s.meter.info("clients", "connected_clients"), s.meter.info("memory", "used_memory")/float64(s.jobs))
		}
	})
}

// call does something once. It returns when the caller had its result, if that is not at its end.
type call func(s *site) (doneAt time.Time)

type namedCall struct {
	name string
	call call
}

func simply(work func(s *site) error) call {
	return func(s *site) time.Time {
		require.NoError(s.b, work(s))
		return time.Now()
	}
}

func searching(filter func(s *site) tasks.Filter) call {
	return simply(func(s *site) error {
		page, err := s.store.Search(s.b.Context(), filter(s), "", 50)
		require.True(s.b, len(page.Jobs) > 0 || page.Next != "")
		return err
	})
}

func aborting(depth float64) call {
	return simply(func(s *site) error {
		_, err := s.store.Abort(s.b.Context(), s.takeWaiting(depth), nil)
		return err
	})
}

func deleting(depth float64) call {
	return simply(func(s *site) error { return s.store.Delete(s.b.Context(), s.takeWaiting(depth)) })
}

var calls = []namedCall{
	{"add", simply(func(s *site) error {
		s.waiting = append(s.waiting, s.add(newJob(backlogType, "backlog"))...)
		return nil
	})},
	{"add with the caller's id", simply(func(s *site) error {
		job := newJob(backlogType, "backlog")
		job.ID = uuid.NewString()
		s.waiting = append(s.waiting, s.add(job)...)
		return nil
	})},
	{"read", simply(func(s *site) error {
		_, err := s.store.Get(s.b.Context(), s.finished[rand.N(len(s.finished))])
		return err
	})},
	{"read an unknown id", simply(func(s *site) error {
		_, err := s.store.Get(s.b.Context(), uuid.NewString())
		require.ErrorIs(s.b, err, tasks.ErrNotFound)
		return nil
	})},
	{"search, no filter", searching(func(*site) tasks.Filter { return tasks.Filter{} })},
	{"search, Completed", searching(func(*site) tasks.Filter { return tasks.Filter{Statuses: []tasks.Status{tasks.Completed}} })},
	{"search, Failed", searching(func(*site) tasks.Filter { return tasks.Filter{Statuses: []tasks.Status{tasks.Failed}} })},
	{"search, a type", searching(func(s *site) tasks.Filter { return tasks.Filter{Type: new(s.servedType(1))} })},
	{"search, a token", searching(func(*site) tasks.Filter { return tasks.Filter{UserToken: new(busyToken)} })},
	{"search, a worker", searching(func(*site) tasks.Filter { return tasks.Filter{Worker: new(workerName(1))} })},
	{"pickup (Redis: add, claims and finish)", func(s *site) time.Time {
		s.add(newJob(s.servedType(rand.N(s.types)), "pickup"))
		return <-s.started
	}},
	{"claim and finish from the backlog", simply(func(s *site) error {
		s.takeWaiting(0)
		s.runNext(backlogType, workerName(0), runs.Result{Outcome: tasks.RunCompleted})
		return nil
	})},
	{"renew, with progress", simply(func(s *site) error {
		order, err := runs.Of(s.store).Renew(s.b.Context(), s.longRun, runs.Progress{Note: new(uuid.NewString())})
		require.Equal(s.b, runs.Continue, order)
		return err
	})},
	{"abort, front of the queue", aborting(0)},
	{"abort, middle", aborting(0.5)},
	{"abort, back", aborting(1)},
	{"delete, front of the queue", deleting(0)},
	{"delete, middle", deleting(0.5)},
	{"delete, back", deleting(1)},
	{"delete, finished", simply(func(s *site) error {
		at, last := rand.N(len(s.finished)), len(s.finished)-1
		id := s.finished[at]
		s.finished[at], s.finished = s.finished[last], s.finished[:last]
		return s.store.Delete(s.b.Context(), id)
	})},
}

func median[T float64 | time.Duration](figures []T) T {
	return slices.Sorted(slices.Values(figures))[len(figures)/2]
}

// printCosts gives medians, over rounds in which the sites take turns.
func printCosts(sites [2]*site) {
	const rounds, each = 9, 20
	table("One call\tms, small\tms, large\tratio\tRedis CPU ms, small\tlarge\tratio\tcommands, small\tlarge", func(row func(string, ...any)) {
		for _, c := range calls {
			var waits, cpu [2][]time.Duration
			var commands [2][]float64
			for round := range 2 * rounds {
				i, s := round%2, sites[round%2]
				counted, used := s.meter.commands(), s.meter.cpu()
				for range each {
					began := time.Now()
					waits[i] = append(waits[i], c.call(s).Sub(began))
				}
				cpu[i], commands[i] = append(cpu[i], (s.meter.cpu()-used)/each), append(commands[i], (s.meter.commands()-counted)/each)
			}
			sideBySide := func(times [2][]time.Duration) string {
				small, large := ms(median(times[0])), ms(median(times[1]))
				return fmt.Sprintf("%.3f\t%.3f\t%.1f", small, large, large/small)
			}
			row("%s\t%s\t%s\t%.0f\t%.0f", c.name, sideBySide(waits), sideBySide(cpu), median(commands[0]), median(commands[1]))
		}
	})
}
