package keyspace

import (
	"encoding/binary"
	"math"
	"time"
)

// The kinds of key, as TYPE names them.
const (
	kindString = "string"
	kindHash   = "hash"
	kindSet    = "set"
	kindSorted = "zset"
	kindList   = "list"
	kindStream = "stream"
)

// key is what the store knows of a key beyond what miniredis holds.
type key struct {
	// id names the key's records. So RENAME rewrites just one, and new keys
	// share the file's last pages.
	id         uint64
	name, kind string
	deadline   time.Time // zero for none
	place      int       // in Keyspace.deadlines
	list       *list
	order      []scored // of a sorted set, once a range by score has been read
	scanned    []scanEntry
}

// touch notes that a name is about to be written.
func (k *Keyspace) touch(name string) {
	if k.Wrote(name) {
		return
	}
	k.touched[name] = 0
	if key := k.keys[name]; key != nil {
		k.touched[name] = key.id
	}
	if id, ok := k.expired[name]; ok {
		// The file must never hold two keys of one name.
		k.batch.Drop(idPrefix(id))
	}
}

func (k *Keyspace) beforeWrite(name string) {
	k.touch(name)
	k.syncTTL(name)
}

// afterWrite records whether a key now exists, its kind and its deadline.
func (k *Keyspace) afterWrite(name string) *key {
	kind, ttl := k.db.Type(name), k.db.TTL(name)
	if ttl < 0 {
		// After SET with a time in the past, miniredis keeps a TTL for the next key of that name.
		_ = k.db.Set(name, "")
		k.db.Del(name)
		kind = ""
	}
	written := k.keys[name]
	if written != nil && written.kind != kind {
		k.batch.Drop(idPrefix(written.id))
		k.forget(written)
		written = nil
	}
	if kind == "" {
		return nil
	}
	var deadline time.Time
	if ttl > 0 {
		deadline = k.now.Add(ttl)
	}
	if written == nil {
		k.lastID++
		written = &key{id: k.lastID, name: name, kind: kind}
		k.keys[name] = written
	} else if deadline.Equal(written.deadline) {
		return written
	}
	k.deadlines.set(written, deadline)
	k.recordHead(written)
	return written
}

// remove deletes a key from memory and from the file.
func (k *Keyspace) remove(name string) {
	k.touch(name)
	k.db.Del(name)
	k.afterWrite(name)
}

// evict deletes a key from memory alone.
func (k *Keyspace) evict(name string) {
	k.db.Del(name)
	if key := k.keys[name]; key != nil {
		k.forget(key)
	}
}

func (k *Keyspace) forget(gone *key) {
	k.deadlines.set(gone, time.Time{})
	delete(k.keys, gone.name)
}

func (k *Keyspace) rename(c call) {
	from, to := c.args[0], c.args[1]
	k.pass(c)
	moved := k.keys[from]
	if moved == nil || k.db.Exists(from) {
		return
	}
	k.touch(from)
	k.touch(to)
	if replaced := k.keys[to]; replaced != nil {
		k.batch.Drop(idPrefix(replaced.id))
		k.forget(replaced)
	}
	delete(k.keys, from)
	moved.name, k.keys[to] = to, moved
	k.recordHead(moved)
}

// memberValue returns what the record of a member holds, if the key has that member.
func (k *Keyspace) memberValue(of *key, member string) (value string, ok bool) {
	switch of.kind {
	case kindString:
		value, _ = k.db.Get(of.name)
		return value, true
	case kindHash:
		if value = k.db.HGet(of.name, member); value != "" {
			return value, true
		}
		exists, _ := k.ask("HEXISTS", of.name, member)
		return "", exists == 1
	case kindSet:
		ok, _ = k.db.IsMember(of.name, member)
		return "", ok
	default:
		scores, _ := k.db.SortedSet(of.name)
		score, ok := scores[member]
		return encodeNumber(math.Float64bits(score)), ok
	}
}

func encodeNumber(n uint64) string { return string(binary.BigEndian.AppendUint64(nil, n)) }

func decodeNumber(encoded string) uint64 { return binary.BigEndian.Uint64([]byte(encoded[:8])) }

func decodeScore(encoded string) float64 { return math.Float64frombits(decodeNumber(encoded)) }
