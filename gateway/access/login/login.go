// Package login lets a browser trade the admin token for a session. All its
// addresses are relative, so that a proxy may add a prefix.
package login

import (
	"embed"
	"html/template"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/jobgate/jobgate/gateway/access"
)

const (
	longestForm   = 8 << 10
	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

//go:embed login.html login.css login.js
var files embed.FS

var page = sync.OnceValue(func() *template.Template { return template.Must(template.ParseFS(files, "login.html")) })

// borrowed are the dashboard's files that the page needs before there is a session.
var borrowed = []string{"logo.svg", "styles/base.css", "styles/controls.css", "parts/theme.js"}

// Link logs in whoever opens it within an hour. The ticket is in the fragment, which a browser
// sends to no server, and so to no proxy's log.
func Link(baseURL, token string) string { return baseURL + "/login#token=" + access.Ticket(token) }

// Mount adds /login, /logout and the page's parts.
func Mount(mux *http.ServeMux, operators *access.Operators, dashboard http.Handler) {
	visit := func(pattern string, handle http.HandlerFunc) { mux.Handle(pattern, operators.Visitors.Before(handle)) }
	visit("GET /login", func(w http.ResponseWriter, _ *http.Request) { show(w, http.StatusOK, "") })
	visit("POST /logout", func(w http.ResponseWriter, r *http.Request) {
		operators.EndSession(w, r)
		seeOther(w, "login")
	})
	mux.HandleFunc("POST /login", func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, longestForm)
		if _, refusal := operators.Logins.Admit(w, r); refusal != nil {
			show(w, refusal.Status, refusal.Reason)
			return
		}
		operators.StartSession(w, r)
		// Whatever follows "./" is an address on this host.
		seeOther(w, "./"+r.URL.Query().Get("next"))
	})
	// The system's table of types often calls scripts text/plain on Windows.
	for name, contentType := range map[string]string{"login.css": "text/css", "login.js": "text/javascript"} {
		visit("GET /"+name, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", contentType+"; charset=utf-8")
			http.ServeFileFS(w, r, files, name)
		})
	}
	for _, name := range borrowed {
		visit("GET /static/"+name, dashboard.ServeHTTP)
	}
}

// Refuse sends a browser that opens a page without a session to the login page,
// and from there back. Other callers get the reason as text.
func Refuse(w http.ResponseWriter, r *http.Request, refusal *access.Refusal) {
	if refusal.Status != http.StatusUnauthorized || r.Method != http.MethodGet || !strings.Contains(r.Header.Get("Accept"), "text/html") {
		http.Error(w, refusal.Reason, refusal.Status)
		return
	}
	to := strings.Repeat("../", strings.Count(r.URL.EscapedPath(), "/")-1) + "login"
	if r.URL.Path != "/" {
		to += "?next=" + url.QueryEscape(r.URL.RequestURI()[1:])
	}
	seeOther(w, to)
}

// seeOther leaves the address relative, which http.Redirect would not.
func seeOther(w http.ResponseWriter, to string) {
	w.Header().Set("Location", to)
	w.WriteHeader(http.StatusSeeOther)
}

func show(w http.ResponseWriter, status int, problem string) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", contentPolicy)
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = page().Execute(w, problem)
}
