package monitor

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"io"
	"io/fs"
	"net/http"
	"regexp"
	"strings"
	_ "unsafe" // for go:linkname
)

// frontEnd is asynqmon's own copy of its files, which it does not export. Its
// handler for them builds their names with path/filepath, and so finds none on Windows.
//
//go:linkname frontEnd github.com/hibiken/asynqmon.staticContents
var frontEnd embed.FS

const frontEndDir = "ui/build"

//go:embed confirm.js
var confirmScript string

// pages serves the front end's files, and its start page for every other path.
type pages struct {
	start  string
	policy string
}

func newPages() *pages {
	template, err := frontEnd.ReadFile(frontEndDir + "/index.html")
	if err != nil {
		panic("this version of asynqmon keeps its files elsewhere: " + err.Error())
	}
	// Addresses are relative to the page's base, so that a proxy may add a prefix.
	start := strings.NewReplacer(
		"/[[.RootPath]]/", "", `"/[[.RootPath]]"`, "new URL(document.baseURI).pathname.slice(0,-1)",
		"/[[.PrometheusAddr]]", "", "/[[.ReadOnly]]", "false").Replace(string(template))
	// The style sheets are Google's fonts. The manifest would be fetched without the login cookie.
	start = regexp.MustCompile(`<link rel="(stylesheet|manifest)"[^>]*>`).ReplaceAllString(start, "")
	// A browser takes the digest of a script with LF line ends, whatever Git checked out.
	start = strings.Replace(start, "</head>", "<script>{"+strings.ReplaceAll(confirmScript, "\r", "")+"}</script></head>", 1)

	scripts := "'self'"
	for _, inline := range regexp.MustCompile(`(?s)<script>(.*?)</script>`).FindAllStringSubmatch(start, -1) {
		sum := sha256.Sum256([]byte(inline[1]))
		scripts += " 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	// Material-UI writes its styles into the page as it runs.
	return &pages{start, "default-src 'none'; script-src " + scripts + "; style-src 'unsafe-inline'; img-src 'self'; " +
		"connect-src 'self'; base-uri 'self'; form-action 'none'; frame-ancestors 'none'"}
}

func (p *pages) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "pages can only be read", http.StatusMethodNotAllowed)
		return
	}
	w.Header().Set("Content-Security-Policy", p.policy)
	name := strings.TrimPrefix(r.URL.Path, root)
	if file, err := fs.Stat(frontEnd, frontEndDir+name); err != nil || file.IsDir() || name == "/index.html" {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		base := "./" + strings.Repeat("../", strings.Count(strings.TrimPrefix(r.URL.EscapedPath(), root+"/"), "/"))
		_, _ = io.WriteString(w, strings.Replace(p.start, "<head>", `<head><base href="`+base+`"/>`, 1))
		return
	}
	if strings.HasPrefix(name, "/static/") {
		// These have a digest in their names.
		w.Header().Set("Cache-Control", "private, max-age=31536000, immutable")
	}
	http.ServeFileFS(w, r, frontEnd, frontEndDir+name)
}
