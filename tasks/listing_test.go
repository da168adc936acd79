package tasks_test

import (
	"strconv"
	"testing"

	"github.com/hibiken/asynq"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/admin"
	"github.com/jobgate/jobgate/tasks/workers"
)

func (f *fixture) asynqQueues() []string {
	queues, err := f.inspector.Queues()
	f.NoError(err)
	return queues
}

func TestRunningClientsTasksRunAfterTheirQueueWasDeleted(t *testing.T) {
	conform(t, func(f *fixture) {
		f.NoError(workers.Of(f.store).NameTypes(f.ctx, []string{"Ocr"}))
		f.startMaintenance()
		for _, way := range []struct {
			queue  string
			delete func(queue string) error
		}{
			{"default", func(queue string) error { return admin.Of(f.store).DropQueue(f.ctx, queue) }},
			{"default", func(queue string) error { return f.inspector.DeleteQueue(queue, false) }},
			{"OCR", func(queue string) error { return admin.Of(f.store).DropQueue(f.ctx, queue) }},
		} {
			enqueueAndRun := func() {
				id := f.enqueue("Ocr", asynq.Queue(way.queue))
				f.until("the task has run", func() bool { return len(f.drain("Ocr")) > 0 })
				f.Equal(tasks.Completed, f.get(id).Status)
			}
			enqueueAndRun()
			f.NoError(way.delete(way.queue))
			f.NotContains(f.asynqQueues(), way.queue)
			enqueueAndRun()
		}
	})
}

func TestTypesThatComeAndGoLeaveAsynqsQueues(t *testing.T) {
	testbed.Slow(t)
	t.Parallel()
	f := newFixture(t, startRedis(t))
	for _, jobType := range []string{"Served", "Paused"} {
		f.NoError(f.store.Delete(f.ctx, f.add(jobType)))
	}
	f.NoError(f.inspector.PauseQueue("paused"))
	f.add("Waiting")
	f.NoError(f.inspector.DeleteTask("mail", f.enqueue("Another program's", asynq.Queue("mail"))))
	// More than one tick looks at.
	for i := range 600 {
		jobType := "Type" + strconv.Itoa(i)
		id := f.enqueue(jobType, asynq.Queue(tasks.Queue(jobType)))
		f.Equal([]string{id}, f.drain(jobType))
		f.NoError(f.store.Delete(f.ctx, id))
	}
	f.NoError(workers.Of(f.store).NameTypes(f.ctx, []string{"Served"}))
	f.startMaintenance()
	f.until("the queues are gone", func() bool { return len(f.asynqQueues()) <= 4 })
	f.ElementsMatch([]string{"served", "paused", "waiting", "mail"}, f.asynqQueues())
	f.Empty(f.store.Redis().Keys(f.ctx, "asynq:{type*}:processed").Val())

	// The client lists a queue only once.
	id := f.enqueue("Type99", asynq.Queue("type99"))
	f.until("its task is found", func() bool { _, err := f.store.Get(f.ctx, id); return err == nil })
	f.checkIntegrity()
}
