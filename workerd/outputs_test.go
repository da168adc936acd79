package workerd_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/workers"
	"github.com/jobgate/jobgate/workerd"
)

// savingIn gives the handler an output in a share that clients call S:. It plays some steps once it has written that.
func savingIn(share string, steps ...string) func(plan) {
	return func(p plan) {
		p.Workerd.Paths = []settings.PathMapping{{From: "S:", To: share}}
		p.handler.Fields = []settings.JobField{{Name: "to", From: "/Job/To", Kind: settings.OutputField, Extension: ".txt"}}
		p.handler.Command = acting(append([]string{"save {{to}}"}, steps...)...)
	}
}

// withoutNotices is a store whose notices are lost, so that a daemon hears news only when it asks.
type withoutNotices struct{ workerd.Store }

func (withoutNotices) Listen(ctx context.Context, _ workers.Listener) { <-ctx.Done() }

func TestARunThatWasResetAsItEndedNamesNoOutput(t *testing.T) {
	f, share := newFixture(t), t.TempDir()
	f.between = func(store workerd.Store) workerd.Store { return withoutNotices{store} }
	f.start(savingIn(share, "mark saved", "await release"), func(p plan) { p.Workerd.Lease = time.Hour })
	id := f.add(`<Job><To>S:\first</To></Job>`)
	f.untilMarked("saved", 1)
	_, err := f.store.Reset(f.ctx, id, tasks.Changes{})
	f.NoError(err)
	f.touch("release")
	f.ends(id, tasks.Completed)
	f.Len(f.marked("saved"), 2)
	f.Len(filesIn(share), 1)
}

func TestARunOnHalfAFileNamesNoOutput(t *testing.T) {
	in, share := newInbox(t), t.TempDir()
	in.folder.Stdin = `<Job><To>S:\out</To></Job>`
	in.drop("a.tif", "page 1")
	in.start(in.polled, savingIn(share, "mark saved", "await release"))
	in.untilMarked("saved", 1)
	claimed, _ := filepath.Glob(filepath.Join(in.folder.Path, ".jobgate", "*", "*", "a.tif"))
	in.Len(claimed, 1)
	in.NoError(os.WriteFile(claimed[0], []byte("page 1, page 2"), 0o600))
	in.touch("release")
	in.ends(in.jobOf("a.tif"), tasks.Completed)
	in.Len(in.marked("saved"), 2)
	in.Len(filesIn(share), 1)
}
