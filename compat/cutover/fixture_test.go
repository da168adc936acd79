package cutover_test

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/compat/cutover"
	"github.com/jobgate/jobgate/gateway/gatewaytest"
	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/integration/testbed/oldserver"
	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/backup"
	"github.com/jobgate/jobgate/wsdl"
)

// The type Old is on the old server, and every other has moved.
const oldType, movedType, token = "Old", "Moved", "ann"

// fixture is a front whose old server stands behind a web server that can misbehave.
type fixture struct {
	*require.Assertions
	t       *testing.T
	ctx     context.Context
	front   *cutover.Front
	here    *tasks.Store
	there   *oldserver.Server
	web     *httptest.Server
	meddler atomic.Pointer[meddler]
}

// call is a request on its way to the old server.
type call struct {
	operation string
	w         http.ResponseWriter
	r         *http.Request
	old       http.Handler
}

type meddler func(call)

func (c call) pass() { c.old.ServeHTTP(c.w, c.r) }

// carryOut has the old server do the work, and keeps its reply from the caller.
func (c call) carryOut() string {
	reply := httptest.NewRecorder()
	c.old.ServeHTTP(reply, c.r)
	return reply.Body.String()
}

func (c call) answer(status int, message string) {
	c.w.Header().Set("Content-Type", wsdl.ContentType)
	c.w.WriteHeader(status)
	_, _ = io.WriteString(c.w, message)
}

func (c call) refuse(fault wsdl.Fault) {
	message, _ := fault.Append(nil, wsdl.JobService(wsdl.JobProcessor).Operations[0].Faults)
	c.answer(http.StatusInternalServerError, string(message))
}

func (call) hangUp() { panic(http.ErrAbortHandler) }
func (c call) tooBusy() {
	http.Error(c.w, "<html>a private page</html>", http.StatusServiceUnavailable)
}

func start(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{Assertions: require.New(t), t: t, ctx: t.Context(), here: gatewaytest.Start(t).Store, there: oldserver.Start(t)}
	f.meddle(call.pass)
	f.web = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // only then does the server notice a caller who leaves
		r.Body = io.NopCloser(bytes.NewReader(body))
		(*f.meddler.Load())(call{path.Base(strings.Trim(r.Header.Get("Soapaction"), `"`)), w, r, f.there})
	}))
	t.Cleanup(f.web.Close)
	f.front = f.newFront(f.web.URL, testbed.Timeout)
	return f
}

// newFront is another gateway of the same store.
func (f *fixture) newFront(address string, timeout time.Duration) *cutover.Front {
	front, err := cutover.New(settings.Legacy{URL: address, Types: []string{oldType}, Timeout: timeout}, f.here, "here",
		slog.New(slog.NewTextHandler(f.t.Output(), nil)), func(context.Context) any { return "a test" })
	f.NoError(err)
	f.t.Cleanup(front.Close)
	return front
}

func (f *fixture) meddle(with meddler) { f.meddler.Store(&with) }

func (f *fixture) meddleIn(operation string, with meddler) {
	f.meddle(func(c call) {
		if c.operation == operation {
			with(c)
		} else {
			c.pass()
		}
	})
}

func job(jobType string) tasks.NewJob {
	return tasks.NewJob{Type: &jobType, UserToken: new(token), Metadata: new("input")}
}

func withID(id, jobType string) tasks.NewJob {
	chosen := job(jobType)
	chosen.ID = id
	return chosen
}

func (f *fixture) addHere(jobType string) string {
	ids, err := f.here.Add(f.ctx, job(jobType))
	f.NoError(err)
	return ids[0]
}

func (f *fixture) addThere(jobType string) string { return f.there.Add(job(jobType)) }

// startThere starts the oldest job of a type on the old server.
func (f *fixture) startThere(jobType string) {
	id := f.there.Take(jobType)
	f.NotEmpty(id)
	f.there.SetStarted(id)
}

// completedThere makes a job that has run on the old server.
func (f *fixture) completedThere(jobType string) string {
	id := f.addThere(jobType)
	f.there.SetStarted(id)
	f.there.SetCompleted(id, "")
	return id
}

// imported makes a job that has completed on the old server, and is in the store too.
func (f *fixture) imported(jobType string) string {
	id := f.completedThere(jobType)
	f.NoError(f.restore(f.saved(id)))
	return id
}

// saved is a job's row in a table that is saved now.
func (f *fixture) saved(id string) *backup.Snapshot {
	return &backup.Snapshot{Job: *f.there.Row(id), FromTable: true}
}

func (f *fixture) restore(job *backup.Snapshot) error {
	results, err := backup.Of(f.here).Restore(f.ctx, []*backup.Snapshot{job})
	f.NoError(err)
	return results[0]
}

func (f *fixture) get(from interface {
	Get(context.Context, string) (*tasks.Job, error)
}, id string,
) *tasks.Job {
	f.t.Helper()
	job, err := from.Get(f.ctx, id)
	if err != nil {
		f.ErrorIs(err, tasks.ErrNotFound)
		return &tasks.Job{Status: tasks.NotFound}
	}
	return job
}

func (f *fixture) expect(id string, here, there tasks.Status) {
	f.t.Helper()
	f.Equal([]tasks.Status{here, there}, []tasks.Status{f.get(f.here, id).Status, f.there.Row(id).Status}, "here and there")
}

func (f *fixture) listHere() []string {
	ids, err := f.here.ClientJobs(f.ctx, token)
	f.NoError(err)
	return ids
}

func (f *fixture) failed(err error, inDoubt bool, text string) {
	f.t.Helper()
	var failure *cutover.Error
	f.ErrorAs(err, &failure)
	f.ErrorContains(err, text)
	f.Equal(inDoubt, failure.InDoubt(), "in doubt")
}

func errorOf[T any](_ T, err error) error { return err }
