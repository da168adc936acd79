package access

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jobgate/jobgate/backoff"
)

// A session or a ticket is its time of expiry, signed with the admin token. So every
// gateway knows it without the store, and a change of token ends it.
const (
	sessionLasts = 24 * time.Hour
	ticketLasts  = time.Hour
)

// Ticket stands for the admin token in a link, which terminals and browsers keep. It only starts a session.
func Ticket(adminToken string) string { return issue(adminToken, "ticket", ticketLasts) }

// StartSession gives the browser a cookie. Logins must have admitted the request.
func (o *Operators) StartSession(w http.ResponseWriter, r *http.Request) {
	token := o.adminToken()
	setCookie(w, r, cookieName(token), issue(token, "session", sessionLasts), int(sessionLasts.Seconds()))
}

// EndSession makes the browser drop its cookie.
func (o *Operators) EndSession(w http.ResponseWriter, r *http.Request) {
	setCookie(w, r, cookieName(o.adminToken()), "", -1)
}

// hasSession tries every cookie of the name, since a server on another port can add one.
func (o *Operators) hasSession(r *http.Request) bool {
	token := o.adminToken()
	return slices.ContainsFunc(r.CookiesNamed(cookieName(token)), func(cookie *http.Cookie) bool {
		isSigned, isCurrent := verify(token, "session", cookie.Value)
		return isSigned && isCurrent
	})
}

// WhileValid ends an admitted request, such as a stream, once the admin token changes or its session expires.
func (o *Operators) WhileValid(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		token, bySession := o.adminToken(), o.hasSession(r)
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		go func() {
			defer cancel()
			for ctx.Err() == nil && o.adminToken() == token && (!bySession || o.hasSession(r)) {
				backoff.Sleep(ctx, time.Second)
			}
		}()
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

func issue(token, purpose string, lasts time.Duration) string {
	expiry := strconv.FormatInt(time.Now().Add(lasts).Unix(), 10)
	return expiry + "." + sign(token, purpose+" "+expiry)
}

func verify(token, purpose, issued string) (isSigned, isCurrent bool) {
	expiry, signature, _ := strings.Cut(issued, ".")
	seconds, _ := strconv.ParseInt(expiry, 10, 64)
	return token != "" && hmac.Equal([]byte(signature), []byte(sign(token, purpose+" "+expiry))), time.Now().Unix() < seconds
}

// cookieName differs between installations: a host's ports share their cookies, so
// a login to one would otherwise end the session with another.
func cookieName(token string) string { return "jobgate-" + sign(token, "cookie name")[:8] }

func sign(token, text string) string {
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil))
}

// setCookie gives no path. The browser then takes the folder of the login page,
// which is right under any prefix that a proxy adds.
func setCookie(w http.ResponseWriter, r *http.Request, name, value string, seconds int) {
	http.SetCookie(w, &http.Cookie{
		Name: name, Value: value, MaxAge: seconds, HttpOnly: true, SameSite: http.SameSiteLaxMode,
		// Origin tells of a proxy that ends TLS and was not declared.
		Secure: Scheme(r) == "https" || strings.HasPrefix(r.Header.Get("Origin"), "https://"),
	})
}
