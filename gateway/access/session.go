package access

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A session is its time of expiry, signed with the admin token. So every gateway
// knows it without the store, and a change of token ends it.
const sessionLasts = 24 * time.Hour

// StartSession gives the browser a cookie. Logins must have admitted the request.
func (o *Operators) StartSession(w http.ResponseWriter, r *http.Request) {
	token, expiry := o.adminToken(), strconv.FormatInt(time.Now().Add(sessionLasts).Unix(), 10)
	setCookie(w, r, cookieName(token), expiry+"."+sign(token, "session "+expiry), int(sessionLasts.Seconds()))
}

// EndSession makes the browser drop its cookie.
func (o *Operators) EndSession(w http.ResponseWriter, r *http.Request) {
	setCookie(w, r, cookieName(o.adminToken()), "", -1)
}

// hasSession tries every cookie of the name, since a server on another port can add one.
func (o *Operators) hasSession(r *http.Request) bool {
	token := o.adminToken()
	return token != "" && slices.ContainsFunc(r.CookiesNamed(cookieName(token)), func(cookie *http.Cookie) bool {
		expiry, signature, _ := strings.Cut(cookie.Value, ".")
		seconds, _ := strconv.ParseInt(expiry, 10, 64)
		return time.Now().Unix() < seconds && hmac.Equal([]byte(signature), []byte(sign(token, "session "+expiry)))
	})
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
