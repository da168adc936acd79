package keyspace

import (
	"container/heap"
	"time"
)

// miniredis keeps a TTL as a duration, and walks every key to count them down.
// So its TTLs stand still here, and the deadlines are kept in a heap.

// expire takes keys past their deadline out of memory. The file has their
// deadlines too, so nothing needs saving and a full disk does not delay it.
func (k *Keyspace) expire() {
	for len(k.deadlines) > 0 && !k.deadlines[0].deadline.After(k.now) {
		due := k.deadlines[0]
		k.expired[due.name] = due.id
		k.evict(due.name)
	}
}

// syncTTL brings a key's TTL in miniredis up to date, for one command.
func (k *Keyspace) syncTTL(name string) {
	if key := k.keys[name]; key != nil && !key.deadline.IsZero() {
		k.db.SetTTL(name, key.deadline.Sub(k.now))
	}
}

func (k *Keyspace) readTTL(c call) {
	k.syncTTL(c.args[0])
	k.pass(c)
}

// deadlines is a heap of the keys that have one, soonest first.
type deadlines []*key

func (d *deadlines) set(of *key, deadline time.Time) {
	if !of.deadline.IsZero() {
		heap.Remove(d, of.place)
	}
	if of.deadline = deadline; !deadline.IsZero() {
		heap.Push(d, of)
	}
}

func (d deadlines) Len() int           { return len(d) }
func (d deadlines) Less(i, j int) bool { return d[i].deadline.Before(d[j].deadline) }

func (d deadlines) Swap(i, j int) {
	d[i], d[j] = d[j], d[i]
	d[i].place, d[j].place = i, j
}

func (d *deadlines) Push(added any) {
	added.(*key).place = len(*d)
	*d = append(*d, added.(*key))
}

func (d *deadlines) Pop() any {
	last := len(*d) - 1
	popped := (*d)[last]
	(*d)[last], *d = nil, (*d)[:last]
	return popped
}
