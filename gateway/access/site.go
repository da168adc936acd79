package access

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
)

// browserHeaders give a browser away. It adds Origin to every POST, and a page
// cannot remove it.
var browserHeaders = []string{"Origin", "Sec-Fetch-Site", "Referer"}

// Site keeps web pages from driving the gateway through their visitor's browser,
// which calls from inside the allowed networks.
type Site struct {
	names   []string
	origins *http.CrossOriginProtection
}

// NewSite returns the site that goes by the given names, by that of its public
// URL, and by those that no outsider controls: localhost, the machine's own and
// IP addresses.
func NewSite(names []string, publicURL string) *Site {
	machine, _ := os.Hostname()
	names = append([]string{"localhost", machine}, names...)
	origins := http.NewCrossOriginProtection()
	if public, err := url.Parse(publicURL); err == nil && public.Host != "" {
		names = append(names, public.Host)
		// A proxy may put its own Host on the public site's requests.
		_ = origins.AddTrustedOrigin(strings.ToLower(public.Scheme + "://" + public.Host))
	}
	for i, name := range names {
		names[i] = hostName(name)
	}
	return &Site{names, origins}
}

// Check returns why a request is refused, or nil.
//
// DNS rebinding needs a browser, so a program on another machine may use any
// name: old clients reach their server by aliases that nobody has a list of.
func (s *Site) Check(r *http.Request) error {
	if s.origins.Check(r) != nil {
		return errors.New("a page of another site may not post here")
	}
	if name := hostName(r.Host); !s.goesBy(name) && (peer(r).IsLoopback() || hasAny(r.Header, browserHeaders)) {
		return fmt.Errorf("the host name %.255q is not in gateway.hosts", name)
	}
	return nil
}

func (s *Site) goesBy(name string) bool {
	if slices.Contains(s.names, name) || strings.HasSuffix(name, ".localhost") {
		return true
	}
	_, err := netip.ParseAddr(name)
	return err == nil
}

func hostName(hostAndPort string) string {
	return strings.ToLower(strings.TrimSuffix((&url.URL{Host: hostAndPort}).Hostname(), "."))
}
