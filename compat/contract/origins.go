package contract

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/jobgate/jobgate/text"
)

// headSize is how much of a file is read to see whether it is a document.
const headSize = 64 << 10

// folder holds saved documents. Their imports often still point at the old
// server, which is never asked.
type folder string

func (folder) locate(importer, location string) (string, error) {
	path := filepath.Join(filepath.Dir(importer), location)
	if !filepath.IsLocal(location) || !isFile(path) {
		return "", nil
	}
	return path, nil
}

func (folder) open(path string) (io.ReadCloser, error) { return os.Open(path) }

func (f folder) others() (paths []string, err error) {
	entries, err := os.ReadDir(string(f))
	// A browser names what it saves as it likes, so the content decides.
	for _, entry := range entries {
		if path := filepath.Join(string(f), entry.Name()); isFile(path) && startsAsDocument(path) {
			paths = append(paths, path)
		}
	}
	return paths, err
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func startsAsDocument(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return true // so that loading it reports why
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, headSize))
	// The head may end within a character. Loading the file reports any other bad byte.
	decoded, _ := text.Decode(string(head), text.Declared(string(head)))
	root, _ := parse([]byte(strings.ToValidUTF8(decoded, "")), path)
	return root.describesService()
}

// server serves documents. No other one is asked, whatever they import.
type server struct {
	ctx  context.Context
	home *url.URL
	user *url.Userinfo // kept out of sources, which show in errors
}

func (s server) check(address *url.URL) error {
	if originOf(address) != originOf(s.home) {
		return fmt.Errorf("%s leads to %s, which is another origin and is not followed; give the service's address with that host, or with ?singleWsdl",
			s.home, address.Redacted())
	}
	return nil
}

func originOf(u *url.URL) [3]string {
	return [3]string{u.Scheme, strings.ToLower(u.Hostname()), cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])}
}

func (s server) locate(importer, location string) (string, error) {
	address, err := url.Parse(importer)
	if err == nil {
		address, err = address.Parse(location)
	}
	if err != nil {
		return "", fmt.Errorf("%s: an import: %w", importer, err)
	}
	address.User = nil
	return address.String(), s.check(address)
}

func (s server) open(address string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(s.ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.URL.User, request.Close = s.user, true
	client := http.Client{CheckRedirect: func(next *http.Request, before []*http.Request) error {
		const mostRedirects = 5
		if len(before) > mostRedirects {
			return fmt.Errorf("more than %d redirects", mostRedirects)
		}
		return s.check(next.URL)
	}}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, fmt.Errorf("%s: HTTP %s", address, response.Status)
	}
	return response.Body, nil
}

func (server) others() ([]string, error) { return nil, nil }
