package cutover_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/legacy"
)

func (f *fixture) abort(id string) error { return errorOf(f.front.Abort(f.ctx, id, nil)) }

func TestARowThatACallHasOutdatedIsNotImported(t *testing.T) {
	f := start(t)
	remove := func(id string) error { return f.front.Delete(f.ctx, id) }
	comeOver := func(id string) error { return f.reset(id, movedType) }
	goBack := func(id string) error { return f.reset(id, oldType) }
	addAgain := func(id string) error { return errorOf(f.front.Add(f.ctx, withID(id, oldType))) }
	for name, c := range map[string]struct {
		calls []func(id string) error
		want  error
	}{
		"deleted":                 {[]func(string) error{remove}, legacy.ErrRowDeleted},
		"moved and deleted":       {[]func(string) error{comeOver, remove}, legacy.ErrRowDeleted},
		"reset there":             {[]func(string) error{goBack}, legacy.ErrRowChanged},
		"aborted twice":           {[]func(string) error{f.abort, f.abort}, legacy.ErrRowChanged},
		"moved and sent back":     {[]func(string) error{comeOver, goBack}, legacy.ErrRowChanged},
		"deleted and added again": {[]func(string) error{remove, addAgain}, legacy.ErrRowChanged},
	} {
		id := f.completedThere(oldType)
		row := f.saved(id)
		for _, call := range c.calls {
			f.NoError(call(id), name)
		}
		f.ErrorIs(f.restore(row), c.want, name)
		if f.there.Row(id).Status != tasks.NotFound {
			f.NoError(f.restore(f.saved(id)), "%s, and saved anew", name)
		}
	}
}

func TestAWaitingRowIsOutdatedThoughNoTimeOfItChanges(t *testing.T) {
	f := start(t)
	for name, change := range map[string]func(id string) error{
		"aborted":              f.abort,
		"given other metadata": func(id string) error { return errorOf(f.front.Reset(f.ctx, id, tasks.Changes{Metadata: "other"})) },
	} {
		id := f.addThere(oldType)
		row := f.saved(id)
		f.NoError(change(id), name)
		f.NoError(f.front.ConfirmRow(f.ctx, id), name)
		f.ErrorIs(f.restore(row), legacy.ErrRowChanged, name)
		f.NoError(f.restore(f.saved(id)), name)
	}
}

func TestARowThatTheOldServerResetsToWhatItWasIsImported(t *testing.T) {
	f := start(t)
	id := f.addThere(oldType)
	f.NoError(f.abort(id))
	f.there.Reset(id, "", "")
	f.NoError(f.front.ConfirmRow(f.ctx, id))
	f.NoError(f.restore(f.saved(id)))
}

func TestAnImportedJobThatIsSentBackIsNotImportedAsItWas(t *testing.T) {
	f := start(t)
	id := f.imported(movedType)
	row := f.saved(id)
	f.NoError(f.reset(id, oldType))
	f.ErrorIs(f.restore(row), legacy.ErrRowChanged)
}

func TestACopyThatIsImportedDuringACallDoesNotHideItsChange(t *testing.T) {
	f := start(t)
	for operation, change := range map[string]func(id string) error{
		"AbortJob": f.abort, "ResetJob": func(id string) error { return f.reset(id, "") },
	} {
		id := f.completedThere(oldType)
		row := f.saved(id)
		f.meddleIn(operation, func(c call) {
			if assert.NoError(t, f.restore(row)) {
				c.pass()
			}
		})
		f.NoError(change(id))
		f.Equal(tasks.NotFound, f.get(f.here, id).Status, operation)
		f.NoError(f.restore(f.saved(id)), operation)
	}
}
