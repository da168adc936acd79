// Package disk keeps an ordered map of short keys to values of any size in one
// bbolt file, and gives the file's unused space back.
package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"
	"strconv"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/jobgate/jobgate/tasks/embedded/private"
)

// formatVersion covers this package's layout and the records that its user stores.
const formatVersion = 1

var (
	aboutBucket   = []byte("about")
	formatKey     = []byte("format")
	recordsBucket = []byte("records")
)

// ErrBroken marks an error after which the file's contents are not known. Only
// opening it again can tell.
var ErrBroken = errors.New("the file is damaged or its disk is failing")

var errNotAStore = errors.New("it is damaged or not a jobgate store")

// File is an open file. It serves one goroutine at a time.
type File struct {
	path       string
	db         *bolt.DB
	compaction *compaction
	panicked   bool
	space      space
}

// Open opens or creates the file. The caller keeps other processes away from it.
func Open(path string) (*File, error) {
	f := &File{path: path}
	// A crash may have left a draft, which never holds the only copy of anything.
	_ = os.Remove(f.draftPath())
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := f.create(); err != nil {
			return nil, err
		}
	}
	var err error
	if f.db, err = f.openBolt(path); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if err = f.view(checkFormat); err == nil {
		f.MeasureDisk()
		err = f.repack()
	}
	if err != nil {
		f.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

// Close closes the file. What was committed is on disk already.
func (f *File) Close() error {
	f.abandonCompaction()
	if f.panicked {
		// bbolt may still hold the locks that its Close would wait for.
		return nil
	}
	return f.db.Close()
}

func (f *File) draftPath() string { return f.path + ".new" }

// create gives the file its name only once it is whole.
func (f *File) create() error {
	draft, err := f.newDraft()
	if err != nil {
		return err
	}
	if err := draft.Close(); err != nil {
		return err
	}
	return private.Replace(f.draftPath(), f.path)
}

func (f *File) newDraft() (*bolt.DB, error) {
	draft, err := f.openBolt(f.draftPath())
	if err == nil {
		if err = draft.Update(layOut); err == nil {
			return draft, nil
		}
		draft.Close()
	}
	_ = os.Remove(f.draftPath())
	return nil, err
}

func layOut(tx *bolt.Tx) error {
	about, err := tx.CreateBucket(aboutBucket)
	if err != nil {
		return err
	}
	if _, err := tx.CreateBucket(recordsBucket); err != nil {
		return err
	}
	return about.Put(formatKey, []byte(strconv.Itoa(formatVersion)))
}

func checkFormat(tx *bolt.Tx) error {
	var format int
	if about := tx.Bucket(aboutBucket); about != nil {
		format, _ = strconv.Atoi(string(about.Get(formatKey)))
	}
	switch {
	case format > formatVersion:
		return fmt.Errorf("it is in format %d, and this jobgate reads up to format %d: upgrade jobgate", format, formatVersion)
	case format < 1:
		return errNotAStore
	}
	return nil
}

func (f *File) openBolt(path string) (db *bolt.DB, err error) {
	defer f.catchDamage(&err, debug.SetPanicOnFault(true))
	// Opening must write nothing, since the disk may be full.
	db, err = bolt.Open(path, 0o600, &bolt.Options{Timeout: 10 * time.Second, NoFreelistSync: true})
	if errors.Is(err, bolterrors.ErrInvalid) || errors.Is(err, bolterrors.ErrChecksum) {
		return nil, errNotAStore
	} else if err != nil {
		return nil, err
	}
	// With bbolt's steps of 16 MiB, a disk would count as full that much sooner.
	db.AllocSize, db.NoFreelistSync = 1<<20, false
	return db, nil
}

// catchDamage turns into an error the panic or memory fault with which bbolt
// meets a bad page. Defer it with the result of debug.SetPanicOnFault(true).
func (f *File) catchDamage(err *error, panicOnFault bool) {
	debug.SetPanicOnFault(panicOnFault)
	if cause := recover(); cause != nil {
		*err, f.panicked = fmt.Errorf("%w: %v", ErrBroken, cause), true
	}
}

func (f *File) view(read func(*bolt.Tx) error) (err error) {
	defer f.catchDamage(&err, debug.SetPanicOnFault(true))
	return f.db.View(read)
}

// Commit stores a whole batch and returns once it is on disk. After an error
// other than ErrBroken, no part of the batch is stored, now or later. A batch
// that changes nothing does not touch the disk.
func (f *File) Commit(batch *Batch) error {
	return f.update(func(records *bolt.Bucket) (bool, error) {
		w := writer{records: records, compaction: f.compaction}
		w.apply(batch)
		return w.changed, w.err
	})
}

func (f *File) update(change func(records *bolt.Bucket) (changed bool, err error)) (err error) {
	defer f.catchDamage(&err, debug.SetPanicOnFault(true))
	// The list of free pages needs adjacent pages, which a full disk may lack. bbolt can rebuild it.
	f.db.NoFreelistSync = f.space.isStuck
	tx, err := f.db.Begin(true)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrBroken, err)
	}
	defer func() { _ = tx.Rollback() }()
	if changed, err := change(tx.Bucket(recordsBucket)); err != nil || !changed {
		return err
	}
	id := tx.ID()
	if err := tx.Commit(); err != nil {
		return f.recoverFrom(id, err)
	}
	f.measureFile()
	return nil
}

func (f *File) recoverFrom(failedID int, failure error) error {
	f.abandonCompaction()
	// On Windows, a file that could not grow is left unmapped.
	f.db.Close()
	if err := f.reopen(); err != nil {
		return err
	}
	return f.view(func(tx *bolt.Tx) error {
		if tx.ID() == failedID {
			// Only the last sync failed, so a power cut would decide whether the batch exists.
			return fmt.Errorf("%w: %w", ErrBroken, failure)
		}
		return failure
	})
}

func (f *File) reopen() error {
	db, err := f.openBolt(f.path)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrBroken, err)
	}
	f.db = db
	return nil
}
