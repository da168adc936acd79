// Package paths turns the paths that clients send into this machine's, and keeps
// them inside the folders that workerd.paths lists.
package paths

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/workerd/files"
)

// Map is the folders that jobs' files may lie in.
type Map []settings.PathMapping

// Path is a client's path on this machine.
type Path struct {
	Local string
	// Share is the entry that it lies under.
	Share settings.PathMapping
}

// ErrOutside is the cause for a path that no entry allows.
var ErrOutside = errors.New("it lies outside the folders of workerd.paths")

var (
	windowsPath = regexp.MustCompile(`^(\\|[A-Za-z]:)`)
	// longPrefix is how Windows programs mark a path of more than 260 characters.
	longPrefix = strings.NewReplacer(`\\?\UNC\`, `\\`, `\\?\`, ``)
)

// Translate finds a client's path, or one that is relative to dir. It goes by the
// text alone, so that no client can make this machine call a server of its choosing.
func (m Map) Translate(client, dir string) (Path, error) {
	if strings.ContainsFunc(client, unicode.IsControl) {
		// With a line break, a name that a tool echoes could pass for one of the tool's own lines.
		return Path{}, errors.New("it has a control character")
	}
	client = longPrefix.Replace(client)
	if share, rest, found := m.longestMatch(client); found {
		if rest = filepath.Clean(rest); !filepath.IsLocal(rest) {
			return Path{}, ErrOutside
		}
		return Path{filepath.Join(share.To, rest), share}, nil
	}
	local := filepath.Clean(client)
	if windowsPath.MatchString(client) && (runtime.GOOS != "windows" || !filepath.IsAbs(client)) {
		return Path{}, errors.New("no entry of workerd.paths has a from that it starts with")
	} else if !filepath.IsAbs(local) {
		local = filepath.Join(dir, strings.ReplaceAll(client, `\`, "/"))
	}
	var found Path
	for _, share := range m {
		if Contains(share.To, local) && len(share.To) > len(found.Share.To) {
			found = Path{local, share}
		}
	}
	if found.Local == "" {
		return found, ErrOutside
	}
	return found, nil
}

func (m Map) longestMatch(client string) (share settings.PathMapping, rest string, found bool) {
	parts, longest := components(client), 0
	for _, entry := range m {
		prefix := components(entry.From)
		if entry.From != "" && len(prefix) > longest && len(prefix) <= len(parts) && slices.EqualFunc(prefix, parts[:len(prefix)], strings.EqualFold) {
			share, longest = entry, len(prefix)
		}
	}
	return share, filepath.Join(parts[longest:]...), longest > 0
}

// components starts with the slashes that a path starts with, which tell \\a from \a and a.
func components(path string) []string {
	path = strings.ReplaceAll(path, `\`, "/")
	slashes := min(len(path)-len(strings.TrimLeft(path, "/")), 2)
	return append([]string{path[:slashes]}, strings.FieldsFunc(path, func(r rune) bool { return r == '/' })...)
}

// Contains reports whether a path is a folder or lies under it, going by the text.
func Contains(folder, path string) bool {
	_, isInside := files.Within(folder, path)
	return isInside
}

// CheckLinks returns ErrOutside if links lead a path, or as much of it as exists, out of every folder.
func (m Map) CheckLinks(p Path) error {
	existing := p.Local
	target, err := filepath.EvalSymlinks(existing)
	for errors.Is(err, fs.ErrNotExist) && len(existing) > len(p.Share.To) {
		if _, err := os.Lstat(existing); err == nil {
			return fmt.Errorf("%s is a link to nowhere", existing)
		}
		existing = filepath.Dir(existing)
		target, err = filepath.EvalSymlinks(existing)
	}
	if err != nil {
		return err
	}
	// Its own share comes first, since another may be slow to answer.
	for _, share := range append(Map{p.Share}, m...) {
		if folder, err := filepath.EvalSymlinks(share.To); err == nil && Contains(folder, target) {
			return nil
		}
	}
	return fmt.Errorf("%w, through a link", ErrOutside)
}

// Split cuts a client's path after its last slash of either kind.
func Split(client string) (folder, name string) {
	i := strings.LastIndexAny(client, `/\`)
	return client[:i+1], client[i+1:]
}

// Join puts a name in a client's folder, with the slash that the client uses.
func Join(folder, name string) string {
	slash := "/"
	if i := strings.LastIndexAny(folder, `/\`); i >= 0 {
		slash = folder[i : i+1]
	} else if windowsPath.MatchString(folder) {
		slash = `\`
	} else if folder == "" {
		return name
	}
	return strings.TrimSuffix(folder, slash) + slash + name
}
