package disk

import (
	"bytes"
	"errors"

	bolt "go.etcd.io/bbolt"
)

// maxFailedSteps bounds the steps of repack that fail or free nothing, and so the delay of a start.
const maxFailedSteps = 1000

// repack frees pages in a file that has no reserve, on a full disk, where even a
// delete would fail. bbolt leaves pages half empty. Each step merges a few, and so
// has more free pages for the next.
func (f *File) repack() error {
	unused := func() int64 { return f.space.allocated - f.space.used }
	next, failed := []byte(recordTag), 0
	for next != nil && failed < maxFailedSteps && f.space.isStuck && unused() < reserveFor(f.space.end) {
		before := unused()
		err := f.update(func(records *bolt.Bucket) (changed bool, err error) {
			// The last few free pages are enough for one record only.
			next, err = rewrite(records, next, int(max((before-32<<10)/8, 1)))
			return true, err
		})
		if errors.Is(err, ErrBroken) {
			return err
		}
		if unused() <= before {
			failed++
		}
	}
	return nil
}

// rewrite deletes and puts back about so many bytes of records, and returns the key after them.
func rewrite(records *bolt.Bucket, from []byte, most int) (next []byte, err error) {
	records.FillPercent = 1
	var pairs [][2][]byte
	cursor := records.Cursor()
	key, value := cursor.Seek(from)
	for ; key != nil && most > 0; key, value = cursor.Next() {
		pairs, most = append(pairs, [2][]byte{key, value}), most-len(key)-len(value)
	}
	for _, pair := range pairs {
		err = errors.Join(err, records.Delete(pair[0]), records.Put(pair[0], pair[1]))
	}
	return bytes.Clone(key), err
}
