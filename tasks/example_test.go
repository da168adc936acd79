package tasks_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"
	"time"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/embedded"
	"github.com/jobgate/jobgate/tasks/runs"
)

func ExampleStore_Add() {
	ctx := context.Background()
	store, closeStore := openExampleStore(ctx)
	defer closeStore()

	// The batch is stored whole or not at all.
	ids, err := store.Add(ctx,
		tasks.NewJob{Type: new("Ocr"), UserToken: new("ann"), Metadata: new("scan-1.tif")},
		tasks.NewJob{Type: new("Ocr"), UserToken: new("ann"), Metadata: new("scan-2.tif")})
	if err != nil {
		log.Panic(err)
	}
	for _, id := range ids {
		job, err := store.Get(ctx, id)
		if err != nil {
			log.Panic(err)
		}
		fmt.Println(*job.Metadata, job.Status)
	}
	// Output:
	// scan-1.tif New
	// scan-2.tif New
}

func ExampleStore_Wait() {
	ctx := context.Background()
	store, closeStore := openExampleStore(ctx)
	defer closeStore()
	id := addExampleJob(ctx, store)
	advanceExampleJob(ctx, store, id)
	go advanceExampleJob(ctx, store, id)

	// A job that fails is no error of Wait's: look at its status.
	job, err := store.Wait(ctx, id)
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(job.Status, *job.Metadata)
	// Output: Completed scan-1.pdf
}

func ExampleStore_Watch() {
	ctx := context.Background()
	store, closeStore := openExampleStore(ctx)
	defer closeStore()
	id := addExampleJob(ctx, store)

	for job, err := range store.Watch(ctx, id) {
		if err != nil {
			log.Panic(err)
		}
		fmt.Printf("%s %d%%\n", job.Status, job.Percent)
		advanceExampleJob(ctx, store, id)
	}
	// Output:
	// New 0%
	// Started 50%
	// Completed 100%
}

func ExampleStore_Abort() {
	ctx := context.Background()
	store, closeStore := openExampleStore(ctx)
	defer closeStore()
	id := addExampleJob(ctx, store)

	if _, err := store.Abort(ctx, id, new("wrong file")); err != nil {
		log.Panic(err)
	}
	// A running job is only told to stop, and may still complete first.
	job, err := store.Wait(ctx, id)
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(job.Status, "because:", *job.AbortReason)
	// Output: Aborted because: wrong file
}

// openExampleStore has a store of its own. A client gives Open the URL of jobgate's.
func openExampleStore(ctx context.Context) (store *tasks.Store, closeStore func()) {
	dir := must(os.MkdirTemp("", "jobgate-example"))
	server := must(embedded.Open(dir, slog.New(slog.DiscardHandler)))
	store = must(tasks.Open(ctx, server.URL(), tasks.DefaultLimits))
	return store, func() {
		store.Close()
		server.Close()
		os.RemoveAll(dir)
	}
}

func addExampleJob(ctx context.Context, store *tasks.Store) (id string) {
	return must(store.Add(ctx, tasks.NewJob{Type: new("Ocr"), Metadata: new("scan-1.tif")}))[0]
}

// advanceExampleJob stands in for a worker. It takes a job half way, and the next time to its end.
func advanceExampleJob(ctx context.Context, store *tasks.Store, id string) {
	const token = "example"
	if must(store.Get(ctx, id)).Status != tasks.New {
		// The example may close the store as soon as the outcome shows.
		_, _ = runs.Of(store).Finish(ctx, token, id, runs.Result{Outcome: tasks.RunCompleted, Metadata: new("scan-1.pdf")})
		return
	}
	if _, _, err := runs.Of(store).Claim(ctx, runs.Claim{Token: token, Type: "Ocr", Worker: "Worker1", Lease: time.Minute}); err != nil {
		log.Panic(err)
	}
	must(runs.Of(store).Renew(ctx, token, runs.Progress{Percent: new(50)}))
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}
