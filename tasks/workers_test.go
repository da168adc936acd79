package tasks_test

import (
	"testing"
	"time"

	"github.com/hibiken/asynq"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/admin"
	"github.com/jobgate/jobgate/tasks/workers"
)

func (f *fixture) heartbeat(w workers.Worker, lasts time.Duration, version string) workers.HeartbeatReply {
	reply, err := workers.Of(f.store).Heartbeat(f.ctx, w, lasts, version)
	f.NoError(err)
	return reply
}

func (f *fixture) fleet() workers.Fleet {
	fleet, err := workers.Of(f.store).Fleet(f.ctx)
	f.NoError(err)
	return fleet
}

func TestWorkersAreListedForUsAndForAsynq(t *testing.T) {
	conform(t, func(f *fixture) {
		started := time.Now().UTC().Truncate(time.Second)
		w := workers.Worker{
			ID: "d1", Name: "Worker1", PID: 42, StartedAt: started,
			Types: []workers.WorkerType{{Name: "Ocr", Slots: 4, Running: 1}},
			Jobs:  []workers.WorkerJob{{ID: guid, Type: "Ocr", StartedAt: started}},
		}
		f.heartbeat(w, time.Hour, "")
		f.Equal([]workers.Worker{w}, f.fleet().Workers)
		servers, err := f.inspector.Servers()
		f.NoError(err)
		f.Len(servers, 1)
		s := servers[0]
		f.Equal([]any{"Worker1", 42, 4, map[string]int{"ocr": 1}, "active", started}, []any{s.Host, s.PID, s.Concurrency, s.Queues, s.Status, s.Started})
		f.Equal(guid, s.ActiveWorkers[0].TaskID)

		w.Jobs = nil
		f.heartbeat(w, time.Hour, "")
		servers, err = f.inspector.Servers()
		f.NoError(err)
		f.Empty(servers[0].ActiveWorkers)

		f.heartbeat(w, 0, "")
		servers, err = f.inspector.Servers()
		f.NoError(err)
		f.Empty(servers)
		f.Empty(f.fleet().Workers)

		f.heartbeat(w, time.Second, "")
		f.until("a silent worker is gone", func() bool { return len(f.fleet().Workers) == 0 })
	})
}

func TestHeartbeatBringsPauseAndSettings(t *testing.T) {
	conform(t, func(f *fixture) {
		w := workers.Worker{ID: "d1", Name: "Worker1"}
		f.Zero(f.heartbeat(w, time.Hour, ""))

		f.NoError(workers.Of(f.store).SetPaused(f.ctx, "WORKER1", true))
		f.NoError(workers.Of(f.store).PublishSettings(f.ctx, []byte("first"), false))
		f.NoError(workers.Of(f.store).PublishSettings(f.ctx, []byte("unwanted"), false))
		reply := f.heartbeat(w, time.Hour, "")
		f.Equal([]any{true, "first"}, []any{reply.Paused, string(reply.Settings)})
		f.Nil(f.heartbeat(w, time.Hour, reply.SettingsVersion).Settings)

		f.NoError(workers.Of(f.store).SetPaused(f.ctx, "worker1", false))
		f.NoError(workers.Of(f.store).PublishSettings(f.ctx, []byte("second"), true))
		reply = f.heartbeat(w, time.Hour, reply.SettingsVersion)
		f.Equal([]any{false, "second"}, []any{reply.Paused, string(reply.Settings)})
	})
}

func TestAPauseAndAResumeShowBeforeTheDaemonHearsOfThem(t *testing.T) {
	conform(t, func(f *fixture) {
		w := workers.Worker{ID: "d1", Name: "Worker1", Types: []workers.WorkerType{
			{Name: "A"}, {Name: "B", Hold: workers.HoldBroken}, {Name: "C", Hold: workers.HoldNotListed},
		}}
		states := func(paused bool) []string {
			f.heartbeat(w, time.Hour, "")
			f.NoError(workers.Of(f.store).SetPaused(f.ctx, "worker1", paused))
			shown := f.fleet().Workers[0]
			names := []string{shown.State().Name}
			for _, t := range shown.Types {
				names = append(names, shown.TypeState(t).Name)
			}
			return names
		}
		f.Equal([]string{"idle", "ready", "handler_broken", "not_listed"}, states(false))
		f.Equal([]string{"paused", "paused", "paused", "not_listed"}, states(true))
		w.Paused, w.Types = true, []workers.WorkerType{{Name: "A", Hold: workers.HoldPaused}}
		f.Equal([]string{"idle", "ready"}, states(false))
		w.Paused = false
		f.Equal([]string{"paused", "paused"}, states(false), "as a paused Windows service reports")
		w.Stopping = true
		f.Equal([]string{"stopping", "stopping"}, states(true))
	})
}

func TestEveryWaitingJobGivesItsReason(t *testing.T) {
	conform(t, func(f *fixture) {
		why := func(id string, holds ...workers.Hold) *workers.Waiting {
			var fleet workers.Fleet
			for _, hold := range holds {
				fleet.Workers = append(fleet.Workers, workers.Worker{Name: "W", Types: []workers.WorkerType{{Name: "Video"}, {Name: "Waiting", Hold: hold}}})
			}
			waiting, err := workers.Of(f.store).WhyWaiting(f.ctx, fleet, "unknown", f.get(id).ID)
			f.NoError(err)
			f.Nil(waiting[0])
			return waiting[1]
		}
		jobs := f.inEveryState()
		f.Nil(why(jobs["running"]))
		f.Equal(workers.WaitDelayed, why(jobs["delayed"]).Reason)
		f.Equal(workers.WaitGrouped, why(jobs["grouped"]).Reason)
		f.Equal(workers.WaitBackingOff, why(jobs["backing off"]).Reason)
		f.WithinDuration(time.Now().Add(time.Hour), why(jobs["backing off"]).Until, time.Minute)
		f.reset(jobs["running"], tasks.Changes{})
		f.Equal(workers.WaitEarlierRun, why(jobs["running"]).Reason)

		second := f.add("waiting")
		f.Equal(&workers.Waiting{Reason: workers.WaitInLine, Place: 2, Message: "Place 2 in the queue."}, why(second, workers.HoldPaused, ""))
		f.EqualValues(workers.HoldCPU, why(second, workers.HoldPaused, workers.HoldCPU).Reason)
		f.EqualValues(workers.HoldSlots, why(second, workers.HoldSlots).Reason)
		for _, hold := range append(workers.Holds(), "of_a_newer_daemon") {
			f.EqualValues(hold, why(second, hold).Reason)
			f.Regexp(`^\S.*\. Place 2`, why(second, hold).Message)
			f.NotEmpty(why(second, hold).Label)
			f.Equal(workers.WaitInLine, why(second, hold, "").Reason)
		}
		typo := why(f.add("Wating"), "")
		f.Equal(workers.WaitNoWorker, typo.Reason)
		f.Contains(typo.Message, `"Waiting"`)
		f.NoError(f.inspector.PauseQueue("waiting"))
		f.Equal(workers.WaitQueuePaused, why(second, "").Reason)
	})
}

func TestQueuesAndThroughputCountJobs(t *testing.T) {
	conform(t, func(f *fixture) {
		f.addMany(5, tasks.NewJob{Type: new("Ocr")})
		f.get(f.enqueue("Ocr", asynq.Queue("ocr"), asynq.ProcessIn(time.Hour)))
		f.finish(f.claim("Ocr"), completed)
		f.finish(f.claim("Ocr"), failedNow)
		f.claim("Ocr")
		var queues []admin.QueueInfo
		f.until("the next job has waited", func() bool {
			var err error
			queues, err = admin.Of(f.store).Queues(f.ctx)
			f.NoError(err)
			return queues[0].OldestWait > 0
		})
		f.Less(queues[0].OldestWait, time.Hour)
		f.Equal([]admin.QueueInfo{{Queue: "ocr", Type: "Ocr", OldestWait: queues[0].OldestWait, Delayed: 1, Jobs: map[tasks.Status]int{
			tasks.New: 3, tasks.Queried: 0, tasks.Started: 1, tasks.Completed: 1, tasks.Failed: 1, tasks.Aborted: 0,
		}}}, queues)

		minutes, err := admin.Of(f.store).Throughput(f.ctx)
		f.NoError(err)
		f.WithinDuration(time.Now(), minutes[len(minutes)-1].Start, 2*time.Minute)
		total := map[tasks.Outcome]int{}
		for _, minute := range minutes {
			for outcome, count := range minute.Runs["ocr"] {
				total[outcome] += count
			}
		}
		f.Equal(map[tasks.Outcome]int{tasks.RunCompleted: 1, tasks.RunFailed: 1}, total)
	})
}
