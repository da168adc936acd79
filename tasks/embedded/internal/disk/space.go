package disk

import (
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/shirou/gopsutil/v4/disk"
	bolt "go.etcd.io/bbolt"
)

// bbolt writes each change to new pages, so even a delete needs space. The file
// therefore ends in a reserve of zeros, which stays its own when others fill the disk.

const (
	// extension is the least by which the reserve is extended.
	extension = 1 << 20
	// unmeasured is the free space of a disk that does not tell.
	unmeasured = 1 << 60
)

// space is the latest measurement, in bytes.
type space struct {
	used      int64 // the pages that hold records
	end       int64 // of the last page; bbolt reuses the free ones before it
	allocated int64 // the end of the reserve
	free      int64 // on the disk
	isStuck   bool  // the reserve could not be extended, as under a quota
}

func reserveFor(size int64) int64 { return min(4<<20+size/16, 64<<20) }

// Usage returns the bytes in use, and how many the disk has space for. That
// leaves the reserve, and as much again for others who use the disk.
func (f *File) Usage() (used, limit int64) {
	most := f.space.allocated
	if !f.space.isStuck {
		most = max(most, largestFile(most+f.space.free))
	}
	return f.space.used, most - 2*reserveFor(most)
}

// MeasureDisk notices what others have written or freed, and restores the reserve if it can.
func (f *File) MeasureDisk() {
	f.space.isStuck = false
	f.measureFile()
	// A draft takes space only for a moment.
	if f.compaction != nil {
		return
	}
	f.space.free = unmeasured
	if volume, err := disk.Usage(filepath.Dir(f.path)); err == nil && volume.Total > 0 {
		f.space.free = int64(volume.Free)
	}
}

func (f *File) measureFile() {
	s := &f.space
	_ = f.view(func(tx *bolt.Tx) error {
		stats := f.db.Stats()
		s.end = tx.Size()
		s.used = s.end - int64(stats.FreePageN+stats.PendingPageN)*int64(f.db.Info().PageSize)
		return nil
	})
	before := s.allocated
	s.allocated = max(s.allocated, s.end)
	if want := s.end + reserveFor(s.end); s.allocated < want && !s.isStuck {
		s.isStuck = f.extend(want+extension) != nil
	}
	s.free -= s.allocated - before
}

// extend writes zeros, since a file that is only made longer gets no space.
func (f *File) extend(size int64) error {
	file, err := os.OpenFile(f.path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	if runtime.GOOS == "windows" {
		// There it does get it, all or nothing. At any other size, it might not open on a full disk.
		if size = mappedSize(size); lengthOf(file) < size {
			err = file.Truncate(size)
		}
		f.space.allocated = lengthOf(file)
		return err
	}
	for zeros := make([]byte, 64<<10); f.space.allocated < size; f.space.allocated += int64(len(zeros)) {
		if _, err := file.WriteAt(zeros, f.space.allocated); err != nil {
			return err
		}
	}
	return file.Sync()
}

func lengthOf(file *os.File) int64 {
	length, _ := file.Seek(0, io.SeekEnd)
	return length
}

// mappedSize is bbolt's size of mapping for a file: it doubles up to 1 GiB, and then
// grows by that much. On Windows, bbolt makes the file as long.
func mappedSize(size int64) int64 {
	mapped := int64(32 << 10)
	for mapped < min(size, 1<<30) {
		mapped *= 2
	}
	return (size + mapped - 1) / mapped * mapped
}

// largestFile is the size that a file can reach in so much space.
func largestFile(space int64) int64 {
	if runtime.GOOS != "windows" {
		return space
	}
	tooLarge := mappedSize(space + 1)
	return max(tooLarge/2, tooLarge-1<<30)
}
