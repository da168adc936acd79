package disk

import (
	"fmt"
	"maps"
	"os"
	"slices"

	bolt "go.etcd.io/bbolt"

	"github.com/jobgate/jobgate/tasks/embedded/private"
)

const (
	// slack is the unused space that a file may keep beyond as much as it uses.
	// Too little, and every rewrite of a large value copies a small store.
	slack = 8 << 20
	// stepSize bounds the bytes that one step copies, and so the pause for clients.
	stepSize = 256 << 10
)

// compaction copies the records into a draft, in steps with commits between
// them. bbolt reuses free pages, but never shrinks a file.
type compaction struct {
	draft *bolt.DB
	next  string              // every key before this one has been copied
	stale map[string]struct{} // and these have changed since
}

func (c *compaction) noteChange(key []byte) {
	if c != nil && string(key) < c.next {
		c.stale[string(key)] = struct{}{}
	}
}

// Compact does one short step of shrinking the file, if it is mostly unused and
// the disk has space for a copy, and reports whether there are more.
func (f *File) Compact() (more bool, err error) {
	if f.compaction == nil {
		if !f.space.shouldCompact() {
			return false, nil
		}
		draft, err := f.newDraft()
		if err != nil {
			return false, err
		}
		f.compaction = &compaction{draft: draft, stale: map[string]struct{}{}}
	}
	defer func() {
		if !more {
			f.abandonCompaction()
		}
	}()
	err = f.view(func(from *bolt.Tx) error {
		return f.compaction.draft.Update(func(to *bolt.Tx) (err error) {
			more, err = f.compaction.step(from.Bucket(recordsBucket), to.Bucket(recordsBucket))
			return err
		})
	})
	if err != nil || more {
		return err == nil, err
	}
	return false, f.switchToDraft()
}

// shouldCompact starts no copy that would fill the disk.
func (s space) shouldCompact() bool {
	return s.end-s.used > s.used+slack && s.free > s.used+s.used/4+extension
}

func (c *compaction) step(from, to *bolt.Bucket) (more bool, err error) {
	to.FillPercent = 0.9
	w := writer{records: to}
	for _, key := range slices.Sorted(maps.Keys(c.stale)) {
		w.set([]byte(key), from.Get([]byte(key)))
	}
	clear(c.stale)
	cursor := from.Cursor()
	key, value := cursor.Seek([]byte(c.next))
	for copied := 0; key != nil && copied < stepSize; key, value = cursor.Next() {
		w.set(key, value)
		copied += len(key) + len(value)
	}
	c.next = string(key)
	return key != nil, w.err
}

// switchToDraft closes both files first, because Windows renames no open file.
func (f *File) switchToDraft() error {
	if err := f.compaction.draft.Close(); err != nil {
		return err
	}
	f.db.Close()
	err := private.Replace(f.draftPath(), f.path)
	if _, draftErr := os.Stat(f.draftPath()); err != nil && draftErr != nil {
		// Renamed but not synced: a power cut could bring the old file back.
		return fmt.Errorf("%w: %w", ErrBroken, err)
	}
	if err := f.reopen(); err != nil {
		return err
	}
	f.abandonCompaction()
	f.space = space{}
	f.MeasureDisk()
	return err
}

func (f *File) abandonCompaction() {
	if f.compaction != nil {
		f.compaction.draft.Close()
		_ = os.Remove(f.draftPath())
		f.compaction = nil
	}
}
