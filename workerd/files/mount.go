package files

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

const answerTimeout = 5 * time.Second

var system = &mounts{fstabPath: "/etc/fstab"}

// CheckMounted says why a folder cannot be used: its server does not answer, it
// lies at or under a mount point that is not mounted, or else it does not exist,
// which alone is fs.ErrNotExist. It takes a few system calls, and 5 s at most.
//
// A mount point is one that fstab lists, or that an earlier call found mounted.
func CheckMounted(dir string) error { return system.checkInTime(dir) }

// IsMountPoint reports whether a file system is mounted on a folder.
func IsMountPoint(dir string) bool {
	mounted, _ := isMountPoint(dir)
	return mounted
}

// CheckNotBare returns an error for a folder that looks like a mount point without its share.
func CheckNotBare(dir string) error {
	empty, err := IsEmpty(dir)
	if empty && !IsMountPoint(dir) {
		return fmt.Errorf("%s is an empty folder with nothing mounted on it", dir)
	}
	return err
}

// IsEmpty reports whether a folder holds nothing, without listing all of one that is large.
func IsEmpty(dir string) (bool, error) {
	folder, err := os.Open(dir)
	if err != nil {
		return false, err
	}
	defer folder.Close()
	if _, err = folder.Readdirnames(1); errors.Is(err, io.EOF) {
		return true, nil
	}
	return false, err
}

// mounts is what a process knows of mount points.
type mounts struct {
	fstabPath string
	seen      sync.Map // mount points
	blocked   sync.Map // folders whose last check has not come back

	mu        sync.Mutex
	fstab     map[string]bool
	fstabRead time.Time
}

// checkInTime leaves a blocked check behind, since nothing interrupts a call to a dead server.
func (m *mounts) checkInTime(dir string) error {
	if _, isBlocked := m.blocked.Load(dir); !isBlocked {
		answer := make(chan error, 1)
		go func() { answer <- m.check(dir) }()
		select {
		case err := <-answer:
			return err
		case <-time.After(answerTimeout):
			m.blocked.Store(dir, true)
			go func() {
				<-answer
				m.blocked.Delete(dir)
			}()
		}
	}
	return fmt.Errorf("the server of %s does not answer", dir)
}

func (m *mounts) check(dir string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	// The dot makes an automounter mount the folder, and fails for a file.
	if _, err = os.Stat(dir + string(filepath.Separator) + "."); err == nil {
		err = checkServer(dir)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return explain(dir, err)
	}
	for at := resolve(dir); at != filepath.Dir(at); at = filepath.Dir(at) {
		if err := m.checkMountPoint(at); err != nil {
			return err
		}
	}
	return explain(dir, err)
}

func (m *mounts) checkMountPoint(dir string) error {
	switch mounted, err := isMountPoint(dir); {
	case mounted:
		m.seen.Store(dir, true)
		return nil
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return explain(dir, err)
	}
	if m.isInFstab(dir) {
		return fmt.Errorf("%s is not mounted, though %s lists it", dir, m.fstabPath)
	}
	if _, seen := m.seen.Load(dir); seen {
		return fmt.Errorf("%s is no longer mounted (if that is meant to last, restart jobgate)", dir)
	}
	return nil
}

// resolve follows the links in as much of a path as exists.
func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
	return path
}

type missingError string

func (e missingError) Error() string { return string(e) + " does not exist" }
func (missingError) Unwrap() error   { return fs.ErrNotExist }

func explain(dir string, err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	switch errno, _ := errors.AsType[syscall.Errno](err); {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrNotExist):
		return missingError(dir)
	case errno == syscall.ESTALE, errno == syscall.ENOTCONN, errno == syscall.EHOSTDOWN, errno == syscall.EHOSTUNREACH, errno == syscall.ETIMEDOUT:
		return fmt.Errorf("the server of %s does not answer: %w", dir, err)
	}
	return fmt.Errorf("%s cannot be used: %w", dir, err)
}

func (m *mounts) isInFstab(dir string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if time.Since(m.fstabRead) > time.Second {
		text, _ := os.ReadFile(m.fstabPath)
		m.fstab, m.fstabRead = parseFstab(string(text)), time.Now()
	}
	return m.fstab[dir]
}

var (
	octalEscape = regexp.MustCompile(`\\[0-3][0-7]{2}`)
	bindOption  = regexp.MustCompile(`(^|,)r?bind(,|$)`)
)

// parseFstab leaves out bind mounts, which an older Linux cannot tell from plain folders.
func parseFstab(text string) map[string]bool {
	points := map[string]bool{}
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		if len(fields) < 3 || strings.HasPrefix(fields[0], "#") || len(fields) > 3 && bindOption.MatchString(fields[3]) {
			continue
		}
		points[filepath.Clean(octalEscape.ReplaceAllStringFunc(fields[1], func(escape string) string {
			code, _ := strconv.ParseUint(escape[1:], 8, 8)
			return string([]byte{byte(code)})
		}))] = true
	}
	return points
}
