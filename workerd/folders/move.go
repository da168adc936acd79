package folders

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/jobgate/jobgate/tasks/filejobs"
	"github.com/jobgate/jobgate/workerd/files"
)

// move takes a job's file to the archive or the error folder. Wherever it is cut
// short, locate finds the file, and a second move leaves exactly one.
type move struct {
	share *share
	file  filejobs.File
	from  location
	renew func() error
}

func (m *move) isStaged() bool { return strings.HasPrefix(m.from.name, movingDir+"/") }

// into gives the file the first of some names that is free in a destination.
func (m *move) into(dir string, names []string) (location, error) {
	destination, err := m.share.destination(dir)
	if err != nil {
		return location{}, err
	}
	if m.from.root == destination && slices.Contains(names, m.from.name) {
		return m.from, nil
	}
	to, err := m.from.renameToFirstFree(destination, names)
	if errors.Is(err, files.ErrCrossDevice) && (m.from.root != destination || !m.isStaged()) {
		if err = m.stage(destination); err == nil {
			to, err = m.from.renameToFirstFree(destination, names)
		}
	}
	if err == nil {
		m.leaveStage()
	}
	return to, err
}

// stage replaces the file with a copy inside the destination. The original goes before
// the copy gets its final name: the other way round, a crash in between would
// leave no way to tell that copy from another file of the same name.
func (m *move) stage(destination *os.Root) error {
	// A sweep looks at this job for as long as its claim is there, whatever the store forgets.
	if err := m.share.claimDir(m.file.JobID).makeDir(); err != nil {
		return err
	}
	dir := stageDir(destination, m.file.JobID)
	draft, staged := dir.parent().join(rand.Text()), dir.join(m.file.Path)
	defer draft.discard()
	err := m.from.copyTo(func(content io.Reader, info fs.FileInfo) error {
		if err := draft.write(content, info.Mode().Perm()); err != nil {
			return err
		}
		// Some servers let only a file's owner set its time.
		_ = destination.Chtimes(draft.name, time.Time{}, info.ModTime())
		return staged.parent().makeDir()
	}, m.renew)
	if err != nil {
		return err
	}
	if err := destination.Rename(draft.name, staged.name); err != nil {
		return err
	}
	syncDir(staged.parent())
	if err := m.renew(); err != nil {
		return err
	}
	if err := m.from.root.Remove(m.from.name); err != nil {
		return err
	}
	m.leaveStage()
	m.from = staged
	return nil
}

// leaveStage clears the stage that the file has left, with any drafts of machines that crashed.
func (m *move) leaveStage() {
	if m.isStaged() {
		stageDir(m.from.root, m.file.JobID).parent().discard()
	}
}

// syncDir makes a new name outlast a power cut. Windows and SMB cannot, and need not.
func syncDir(at location) {
	if dir, err := at.open(); err == nil {
		_ = dir.Sync()
		dir.Close()
	}
}
