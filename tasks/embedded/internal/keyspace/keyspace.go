// Package keyspace runs Redis commands in miniredis and mirrors their effects
// into a file, one record for each field, member, list item or stream entry.
package keyspace

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/alicebob/miniredis/v2"
	resp "github.com/alicebob/miniredis/v2/server"

	"github.com/jobgate/jobgate/tasks/embedded/internal/disk"
)

// Keyspace is the data of a store. It serves one goroutine, in batches of Begin,
// any number of Do, and Save.
type Keyspace struct {
	file    *disk.File
	redis   *miniredis.Miniredis
	db      *miniredis.RedisDB
	publish func(channel, message string) (receivers int)

	keys      map[string]*key
	lastID    uint64
	deadlines deadlines
	expired   map[string]uint64 // the ids of expired keys that are still in the file

	// The batch.
	now     time.Time
	batch   disk.Batch
	touched map[string]uint64 // the id that each written name had before, or 0
	refuse  bool
	isFull  bool

	// The command.
	client  *resp.Peer
	outcome Outcome
	passing bool
	writing bool // its script has begun to write
}

// Outcome is what a command's reply does not tell.
type Outcome struct {
	// Refused says that it tried to write after a failed Save. Its reply is void.
	Refused bool
	// Wait is set when a blocking command found nothing. Its reply is that for a timeout.
	Wait *Wait
}

// Wait describes what a blocking command waits for.
type Wait struct {
	Keys    []string
	Timeout time.Duration // 0 for none
	Retry   []string      // the command to send when one of the keys has been written
}

// Load reads a file into memory. PUBLISH calls publish, also from scripts.
func Load(file *disk.File, publish func(channel, message string) int) (*Keyspace, error) {
	redis := miniredis.NewMiniRedis()
	// Dial is the only way to start miniredis without a listener.
	conn, err := redis.Dial()
	if err != nil {
		return nil, err
	}
	conn.Close()
	k := &Keyspace{
		file: file, redis: redis, db: redis.DB(0), publish: publish,
		keys: map[string]*key{}, expired: map[string]uint64{},
	}
	redis.Server().SetPreHook(k.intercept)
	k.Begin(false)
	if err := k.load(""); err != nil {
		k.Close()
		return nil, err
	}
	forgetKeyHistory(k.db)
	return k, nil
}

// Close releases miniredis. The file stays open.
func (k *Keyspace) Close() { k.redis.Close() }

// Begin starts a batch. All its commands see the same time. While the store is
// full, those that add data are refused.
func (k *Keyspace) Begin(isFull bool) {
	k.isFull = isFull
	k.now = time.Now().Round(0)
	k.redis.SetTime(k.now)
	k.batch, k.touched, k.refuse = disk.Batch{}, map[string]uint64{}, false
	k.expire()
}

// Do runs a command whose name is in upper case, and writes its reply to the
// client. It never blocks. Nobody may see the reply before Save has succeeded.
func (k *Keyspace) Do(client *resp.Peer, command []string) (outcome Outcome, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			// miniredis panics on some bad input, perhaps with its lock held.
			k.redis.TryLock()
			k.redis.Unlock()
			outcome, err = k.outcome, fmt.Errorf("ERR the embedded store cannot run this %s: %v", command[0], cause)
		}
	}()
	k.client, k.outcome, k.writing = client, Outcome{}, false
	k.redis.Server().Dispatch(client, command)
	return k.outcome, nil
}

// Wrote reports whether this batch may have changed a key.
func (k *Keyspace) Wrote(name string) bool {
	_, ok := k.touched[name]
	return ok
}

// Save puts the batch's changes on disk. If it cannot, it undoes them all, and
// for the rest of the batch Do refuses writes. After disk.ErrBroken the
// keyspace is of no more use.
func (k *Keyspace) Save() error {
	if len(k.touched) == 0 {
		return nil
	}
	err := k.file.Commit(&k.batch)
	if err == nil || errors.Is(err, disk.ErrBroken) {
		return err
	}
	for name := range k.touched {
		k.evict(name)
	}
	for _, id := range k.touched {
		if id != 0 {
			if err := k.load(idPrefix(id)); err != nil {
				return fmt.Errorf("%w: %w", disk.ErrBroken, err)
			}
		}
	}
	k.batch, k.touched, k.refuse = disk.Batch{}, nil, true
	return err
}

// Sweep frees the memory and the records of keys that are gone. Call it between batches.
func (k *Keyspace) Sweep() error {
	k.Begin(false)
	forgetKeyHistory(k.db)
	for _, id := range k.expired {
		k.batch.Drop(idPrefix(id))
	}
	if err := k.file.Commit(&k.batch); err != nil {
		return err
	}
	k.expired = map[string]uint64{}
	return nil
}

// call is one command, from a client or from its script.
type call struct {
	*resp.Peer
	name string
	args []string
}

// intercept sees every command before miniredis does, and reports whether it answered.
func (k *Keyspace) intercept(peer *resp.Peer, name string, args ...string) bool {
	if k.passing {
		k.passing = false
		return false
	}
	if err := Check(name, len(args)); err != nil {
		peer.WriteError(err.Error())
		return true
	}
	known := commands[name]
	if known.run == nil {
		return false
	}
	// As in Redis, a script that has begun to write may finish.
	if k.isFull && known.adds && !k.writing {
		peer.WriteError(errFull.Error())
		return true
	}
	if peer != k.client {
		// A script holds the lock that miniredis's Go methods take.
		k.redis.Unlock()
		defer k.redis.Lock()
		if known.adds {
			// A part that a script cut from a long string would keep all of it in memory.
			for i := range args {
				args[i] = strings.Clone(args[i])
			}
		}
	}
	known.run(k, call{peer, name, args})
	return true
}

// pass lets miniredis answer a call.
func (k *Keyspace) pass(c call) {
	k.passing = true
	k.redis.Server().Dispatch(c.Peer, append([]string{c.name}, c.args...))
}

// ask returns miniredis's answer to a command.
func (k *Keyspace) ask(name string, args ...string) (any, error) {
	var reply bytes.Buffer
	peer := resp.NewPeer(bufio.NewWriterSize(&reply, 64))
	k.pass(call{peer, name, args})
	peer.Flush()
	return resp.ParseReply(bufio.NewReaderSize(&reply, reply.Len()))
}

// beginWrite comes before every write. If the batch takes none, it answers with an error and returns false.
func (k *Keyspace) beginWrite(c call) bool {
	k.writing = true
	if k.refuse {
		k.outcome.Refused = true
		c.WriteError("ERR refused")
	}
	return !k.refuse
}

// wait asks for a call to be sent again when a key is written. Scripts never wait.
func (k *Keyspace) wait(c call, keys []string, timeout time.Duration) {
	if c.Peer == k.client {
		k.outcome.Wait = &Wait{Keys: keys, Timeout: timeout, Retry: append([]string{c.name}, c.args...)}
	}
}
