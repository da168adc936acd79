package cutover_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/wsdl"
)

// brief is a timeout for calls that are meant to run into it.
const brief = 100 * time.Millisecond

func TestAnOldServerThatIsDownFailsOnlyTheCallsThatNeedIt(t *testing.T) {
	f := start(t)
	old := f.addThere(oldType)
	f.web.Close()
	for _, err := range []error{
		errorOf(f.front.Get(f.ctx, old)),
		errorOf(f.front.ClientJobs(f.ctx, token)),
		errorOf(f.front.Add(f.ctx, job(oldType))),
		errorOf(f.front.Add(f.ctx, job(oldType), job(movedType))),
		errorOf(f.front.Add(f.ctx, withID(uuid.NewString(), movedType))),
		errorOf(f.front.Abort(f.ctx, old, nil)),
		f.reset(old, ""),
		f.front.Delete(f.ctx, old),
	} {
		f.failed(err, false, "the old server gave no answer")
		f.NotContains(err.Error(), "127.0.0.1")
	}
	f.Empty(f.listHere())
	f.workHere()
}

func (f *fixture) workHere() {
	ids, err := f.front.Add(f.ctx, job(movedType))
	f.NoError(err)
	f.NoError(errorOf(f.front.Abort(f.ctx, ids[0], nil)))
	f.Equal(tasks.Aborted, f.get(f.front, ids[0]).Status)
	f.NoError(f.reset(ids[0], ""))
	f.Equal(tasks.NotFound, f.get(f.front, "no GUID").Status)
}

func TestCallsThatWaitForTheOldServerHoldUpNoOthers(t *testing.T) {
	f := start(t)
	const waiters = 40
	arrived := make(chan struct{})
	f.meddle(func(c call) { arrived <- struct{}{}; <-c.r.Context().Done() })
	ctx, leave := context.WithCancel(f.ctx)
	var waiting sync.WaitGroup
	for range waiters {
		waiting.Go(func() { assert.Error(t, errorOf(f.front.ClientJobs(ctx, token))) })
		<-arrived
	}
	f.workHere()
	leave()
	waiting.Wait()
}

func TestAWriteThatTimesOutIsInDoubt(t *testing.T) {
	f := start(t)
	f.meddle(func(c call) { <-c.r.Context().Done() })
	f.failed(errorOf(f.newFront(f.web.URL, time.Second).Add(f.ctx, job(oldType))), true, "within legacy.timeout, and may have made the change")
}

func TestAConnectionThatClosesUnderACallRepeatsOnlyARead(t *testing.T) {
	f := start(t)
	// Like IIS at the end of its idle time, the server drops each connection that is used again.
	var used sync.Map
	var dropped atomic.Int32
	f.meddle(func(c call) {
		if _, again := used.LoadOrStore(c.r.RemoteAddr, true); again {
			dropped.Add(1)
			c.hangUp()
		}
		c.pass()
	})
	for range 3 {
		ids, err := f.front.Add(f.ctx, job(oldType))
		f.NoError(err)
		f.Equal(tasks.New, f.get(f.front, ids[0]).Status)
	}
	f.Positive(dropped.Load())

	f.meddle(func(c call) { c.carryOut(); c.hangUp() })
	f.failed(errorOf(f.front.Add(f.ctx, job(oldType))), true, "may have made the change")
	f.Len(f.there.ClientJobs(token), 4)
}

func TestTheAddressHoldsTheCredentialsForTheOldServer(t *testing.T) {
	f := start(t)
	f.meddle(func(c call) {
		if name, password, _ := c.r.BasicAuth(); name == `CORP\jobs` && password == "p@ss" && strings.HasSuffix(strings.ToLower(c.r.URL.Path), "/jobservice.svc") {
			c.pass()
		} else {
			c.w.WriteHeader(http.StatusUnauthorized)
		}
	})
	f.failed(errorOf(f.front.Add(f.ctx, job(oldType))), false, "Basic credentials in legacy.url")
	for _, folder := range []string{"", "/Jobs/", "/Jobs/jobservice.svc/"} {
		front := f.newFront(strings.Replace(f.web.URL, "//", "//CORP%5Cjobs:p%40ss@", 1)+folder, testbed.Timeout)
		f.NoError(errorOf(front.Add(f.ctx, job(oldType))))
	}
}

func TestWhatIsNoReplyIsNeverTakenForAnEmptyOne(t *testing.T) {
	f := start(t)
	noResult, err := wsdl.JobService(wsdl.JobProcessor).Operation("GetClientJobs").AppendReply(nil)
	f.NoError(err)
	for _, answer := range []meddler{
		call.tooBusy,
		func(c call) { _, _ = io.WriteString(c.w, "<html>a private page</html>") },
		func(c call) { http.Redirect(c.w, c.r, "/login", http.StatusFound) },
		func(c call) { c.answer(http.StatusOK, string(noResult)) },
		func(c call) { c.answer(http.StatusOK, c.carryOut()[:200]) },
		func(c call) { c.refuse(wsdl.Fault{Code: wsdl.ActionNotSupported}) },
	} {
		f.meddle(answer)
		err := errorOf(f.front.ClientJobs(f.ctx, token))
		f.failed(err, false, "the gateway's log has the cause")
		f.NotContains(err.Error(), "private")
	}
}

func TestAnOldServerOfTheCloudFamilyIsCalledInItsNamespaces(t *testing.T) {
	f := start(t)
	var refused atomic.Int32
	f.meddle(func(c call) {
		if strings.Contains(c.r.Header.Get("Soapaction"), ".Cloud.") {
			c.pass()
			return
		}
		refused.Add(1)
		c.refuse(wsdl.Fault{Code: wsdl.ActionNotSupported})
	})
	ids, err := f.front.Add(f.ctx, job(oldType))
	f.NoError(err)
	f.Equal(ids, f.there.ClientJobs(token))
	f.Equal(tasks.New, f.get(f.front, ids[0]).Status)
	f.EqualValues(1, refused.Load())
}
