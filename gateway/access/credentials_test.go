package access_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/gateway/access"
	"github.com/jobgate/jobgate/settings"
)

const adminToken = "the-right-admin-token"

var quiet = slog.New(slog.DiscardHandler)

// outcome gives the caller's name, or the status of its refusal.
func outcome(guard *access.Guard, r *http.Request) string {
	caller, refusal := guard.Admit(httptest.NewRecorder(), r)
	if refusal != nil {
		return strconv.Itoa(refusal.Status)
	}
	return caller
}

func operators(log *slog.Logger) *access.Operators {
	return access.NewOperators(func() string { return adminToken }, "", access.NewSite(nil, ""), log)
}

func withToken(from, token string) *http.Request {
	return post(from, "localhost", "Authorization: Bearer "+token)
}

func TestWrongGuessesArePacedForEachAddress(t *testing.T) {
	var logged bytes.Buffer
	log := slog.New(slog.NewTextHandler(&logged, nil))
	withPassword := func(from, password string) *http.Request {
		r := post(from, "localhost")
		r.SetBasicAuth("scanner", password)
		return r
	}
	users := settings.Service{Users: []settings.User{{Name: "scanner", Password: adminToken}}}
	for guard, request := range map[*access.Guard]func(from, credential string) *http.Request{
		operators(log).Admins:                               withToken,
		access.Clients(users, access.NewSite(nil, ""), log): withPassword,
	} {
		logged.Reset()
		synctest.Test(t, func(t *testing.T) {
			try := func(from, credential string) string { return outcome(guard, request(from, credential)) }
			for range 100 {
				require.Equal(t, "401", try(remote, "an old secret"))
			}
			assert.Contains(t, try(remote, adminToken), "from 192.0.2.7", "one mistake locks nobody out")

			for i := range 10 {
				require.Equal(t, "401", try(fmt.Sprintf("[2001:db8::%d]:1", i), fmt.Sprint("secret ", i)))
			}
			const neighbour = "[2001:db8::ffff]:1"
			assert.Equal(t, "429", try(neighbour, adminToken))
			assert.Contains(t, try(remote, adminToken), "from 192.0.2.7")
			time.Sleep(time.Minute)
			assert.Contains(t, try(neighbour, adminToken), "from 2001:db8::ffff")
		})
		assert.Equal(t, 10, strings.Count(logged.String(), "refused a caller"))
		assert.NotContains(t, logged.String(), "secret")
	}
}

func TestGuessersBeyondCountingShareOneAllowance(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		guard, answers := operators(quiet).Admins, map[string]int{}
		for i := range 11_000 {
			answers[outcome(guard, withToken(fmt.Sprintf("10.0.%d.%d:1", i/256, i%256), strconv.Itoa(i)))]++
		}
		assert.Equal(t, map[string]int{"401": 10_010, "429": 990}, answers)
	})
}

func TestASessionCannotBeForgedOrExtended(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o, reply := operators(quiet), httptest.NewRecorder()
		o.StartSession(reply, post(local, "localhost"))
		cookie, err := http.ParseSetCookie(reply.Header().Get("Set-Cookie"))
		require.NoError(t, err)
		try := func(values ...string) string {
			return outcome(o.Admins, post(local, "localhost", "Cookie: "+cookie.Name+"="+strings.Join(values, "; "+cookie.Name+"=")))
		}
		for _, forged := range []string{"", ".", "9999999999.", "1" + cookie.Value, cookie.Value + "0", adminToken} {
			assert.Equal(t, "401", try(forged), forged)
		}
		for i := range 10 {
			outcome(o.Admins, withToken(local, strconv.Itoa(i)))
		}
		assert.Equal(t, "admin session from 127.0.0.1", try("planted", cookie.Value), "neither a stray cookie nor a guesser ends it")
		time.Sleep(24*time.Hour - time.Second)
		assert.NotEqual(t, "401", try(cookie.Value))
		time.Sleep(time.Second)
		assert.Equal(t, "401", try(cookie.Value))
	})
}

func TestALinkSignsInForAnHourAndOpensNothingElse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o, ticket := operators(quiet), access.Ticket(adminToken)
		signIn := func(value string) string {
			r := post(local, "localhost")
			r.PostForm = url.Values{"token": {value}}
			return outcome(o.Logins, r)
		}
		assert.NotContains(t, ticket, adminToken)
		assert.Equal(t, "401", outcome(o.Admins, withToken(local, ticket)))
		assert.Equal(t, "401", signIn(access.Ticket("another token")))
		assert.Equal(t, "401", signIn("1"+ticket))
		time.Sleep(time.Hour - time.Second)
		assert.Equal(t, "admin link from 127.0.0.1", signIn(ticket))
		time.Sleep(time.Second)
		assert.Equal(t, "401", signIn(ticket))
	})
}

func TestAStreamEndsWithItsCredentials(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var token atomic.Value
		token.Store(adminToken)
		o, reply := access.NewOperators(func() string { return token.Load().(string) }, "", access.NewSite(nil, ""), quiet), httptest.NewRecorder()
		stream := o.WhileValid(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
		lasts := func(r *http.Request) float64 {
			start := time.Now()
			stream.ServeHTTP(httptest.NewRecorder(), r)
			return time.Since(start).Hours()
		}
		o.StartSession(reply, post(local, "localhost"))
		cookie, _, _ := strings.Cut(reply.Header().Get("Set-Cookie"), ";")
		assert.InDelta(t, 24, lasts(post(local, "localhost", "Cookie: "+cookie)), 0.001)

		time.AfterFunc(30*time.Hour, func() { token.Store("a-new-admin-token") })
		assert.InDelta(t, 30, lasts(withToken(local, adminToken)), 0.001)
	})
}

func TestTheMetricsGuardAdmitsOnlyTokensThatAreSet(t *testing.T) {
	config := settings.Default()
	assert.Equal(t, "401", outcome(access.MetricsGuard(config, "", quiet), withToken(local, " ")))
	config.Gateway.MetricsToken = "only-for-prometheus"
	page := access.MetricsGuard(config, adminToken, quiet).Before(http.NotFoundHandler())
	for token, want := range map[string]int{
		adminToken: http.StatusNotFound, "only-for-prometheus": http.StatusNotFound, "": http.StatusUnauthorized, "other": http.StatusUnauthorized,
	} {
		reply := httptest.NewRecorder()
		page.ServeHTTP(reply, withToken(local, token))
		assert.Equal(t, want, reply.Code, token)
	}
}

func BenchmarkAdmit(b *testing.B) {
	for name, service := range map[string]settings.Service{"anonymous": {}, "basic": {Users: []settings.User{{Name: "a", Password: "b"}}}} {
		guard, r := access.Clients(service, access.NewSite(nil, ""), quiet), post(local, "localhost:8181")
		r.SetBasicAuth("a", "b")
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				guard.Admit(nil, r)
			}
		})
	}
}
