package tasks_test

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/jobgate/jobgate/tasks"
)

// checkIntegrity reads the raw keys, and fails unless lists, indexes, runs and
// slots agree with the task hashes.
func (f *fixture) checkIntegrity() {
	f.t.Helper()
	db := f.store.Redis()
	want := map[string][]string{}
	for id, entry := range db.HGetAll(f.ctx, "jobgate:ids").Val() {
		parts := strings.Split(entry, "/")
		queue, status, token, machine := parts[0], parts[1], parts[2], parts[3]
		fields := db.HMGet(f.ctx, "asynq:{"+queue+"}:t:"+id, "state", "status").Val()
		f.NotNil(fields[0], "the index holds %s, which has no task", id)
		if fields[1] == nil {
			fields[1] = "New"
		}
		f.Equal(fields[1], status, "indexed status of %s", id)
		if tasks.Status(status).Final() {
			want["jobgate:status:"+status+":"] = append(want["jobgate:status:"+status+":"], id)
		}
		for _, list := range []string{"status:" + status + ":" + queue, "token:" + token, "machine:" + machine} {
			if list != "token:" && list != "machine:" {
				want["jobgate:"+list] = append(want["jobgate:"+list], id)
			}
		}
	}
	for _, kind := range []string{"status", "token", "machine"} {
		for _, list := range db.Keys(f.ctx, "jobgate:"+kind+":*").Val() {
			f.Equal(countEach(want[list]), countEach(db.ZRange(f.ctx, list, 0, -1).Val()), list)
			delete(want, list)
		}
	}
	f.Empty(want, "missing lists")
	f.checkQueues()
	f.checkSlots()
}

func countEach(ids []string) map[string]int {
	counts := map[string]int{}
	for _, id := range ids {
		counts[id]++
	}
	return counts
}

func (f *fixture) checkQueues() {
	db := f.store.Redis()
	for _, queue := range db.SMembers(f.ctx, "asynq:queues").Val() {
		prefix := "asynq:{" + queue + "}:"
		for _, state := range []string{"pending", "active", "scheduled", "retry", "archived", "completed"} {
			ids := db.LRange(f.ctx, prefix+state, 0, -1).Val()
			if state != "pending" && state != "active" {
				ids = db.ZRange(f.ctx, prefix+state, 0, -1).Val()
			}
			f.Len(countEach(ids), len(ids), "%s holds an id twice", prefix+state)
			for _, id := range ids {
				f.Equal(state, db.HGet(f.ctx, prefix+"t:"+id, "state").Val(), "state of %s in %s", id, prefix+state)
			}
		}
		_, err := f.inspector.GetQueueInfo(queue)
		f.NoError(err, "asynqmon's front page")
	}
}

func (f *fixture) checkSlots() {
	db := f.store.Redis()
	runs := db.HGetAll(f.ctx, "jobgate:runs").Val()
	var slots []string
	for run := range maps.Values(runs) {
		parts := strings.Split(run, "/")
		slots = append(slots, parts[2]+"/", parts[2]+"/"+parts[1], "/"+parts[1])
		_, cores, _ := strings.Cut(parts[0], "+")
		count, _ := strconv.Atoi(cores)
		slots = append(slots, slices.Repeat([]string{"//" + parts[1]}, count)...)
	}
	want := map[string]string{}
	for slot, count := range countEach(slots) {
		want[slot] = strconv.Itoa(count)
	}
	f.Equal(want, db.HGetAll(f.ctx, "jobgate:seats").Val())
	f.EqualValues(len(runs), db.ZCard(f.ctx, "jobgate:leases").Val())
}
