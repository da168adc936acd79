package process

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"github.com/jobgate/jobgate/backoff"
)

// TempVariables name a job's temp folder. One that Spec.Env sets wins, and the
// others then follow it.
var TempVariables = []string{"TMPDIR", "TEMP", "TMP"}

// longestWorkspacePath leaves a job 46 bytes for naming a socket in its temp
// folder, where the whole path may have 103.
const longestWorkspacePath = 40

// runDir is one process's private folder. It holds the temp folder and, on
// Unix, the socket of the report channel.
//
// Making these takes several writes to the disk, so a runDir whose temp folder was
// left empty is used again, under a new name that nobody has seen.
type runDir struct {
	path     string
	listener *listener
	reusable bool
}

func (d *runDir) temp() string { return filepath.Join(d.path, "tmp") }

// variables is empty for a job that has no runDir.
func (d *runDir) variables(spec Spec) (variables []string) {
	if d == nil {
		return nil
	}
	temp := d.temp()
	for _, name := range slices.Backward(TempVariables) {
		if own, named := spec.lookup(name); named {
			temp = own
		}
	}
	for _, name := range TempVariables {
		if _, named := spec.lookup(name); !named {
			variables = append(variables, name+"="+temp)
		}
	}
	return append(variables, d.listener.variables(d.path)...)
}

// retire makes the names that the job knows lead nowhere. A process that
// outlives the job could still be inside, so then the folder is not used again.
func (d *runDir) retire(allGone bool) {
	if d == nil {
		return
	}
	next := filepath.Join(filepath.Dir(d.path), randomName(12))
	if rename(d.path, next) == nil {
		d.path = next
	}
	d.reusable = allGone && d.path == next
	d.listener.detach()
}

// isIntact is false after a job, or a cleaner of temp files, has tampered with it.
func (d *runDir) isIntact() bool {
	info, err := os.Lstat(d.temp())
	return err == nil && info.IsDir() && (info.Mode().Perm() == 0o700 || runtime.GOOS == "windows") && d.listener.exists(d.path)
}

// runDirs is the pool of a supervisor's runDirs.
type runDirs struct {
	workspace *workspace
	log       *slog.Logger
	warnings  backoff.Throttle

	mu     sync.Mutex
	idle   []*runDir
	closed bool
}

// take returns nil if no folder can be written. Most jobs need none, so they still run.
func (p *runDirs) take() *runDir {
	for d := p.pop(); d != nil; d = p.pop() {
		if d.isIntact() {
			return d
		}
		p.remove(d)
	}
	var d *runDir
	err := p.workspace.use(p.workspace.tempParents(), func(folder string) (err error) {
		d, err = newRunDir(p.shorten(folder))
		return err
	})
	if err != nil && p.warnings.IsDue("") {
		p.log.Warn("jobs start without a temp folder or a socket of their own; set TMPDIR to a writable folder", "error", err)
	}
	return d
}

func (p *runDirs) pop() (d *runDir) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.idle) - 1; last >= 0 {
		d, p.idle = p.idle[last], p.idle[:last]
	}
	return d
}

// shorten returns a link to a folder whose own path is too long for sockets.
func (p *runDirs) shorten(folder string) string {
	if len(folder) <= longestWorkspacePath {
		return folder
	}
	_ = p.workspace.use(otherTempFolders, func(short string) error {
		link := filepath.Join(short, "t")
		err := os.Symlink(folder, link)
		if target, _ := os.Readlink(link); target == folder {
			folder, err = link, nil
		}
		return err
	})
	return folder
}

func newRunDir(workspace string) (*runDir, error) {
	d := &runDir{path: filepath.Join(workspace, randomName(12))}
	err := makePrivateFolder(d.path)
	if err == nil {
		err = os.Mkdir(d.temp(), 0o700)
	}
	if err != nil {
		return nil, errors.Join(err, removeAll(d.path))
	}
	if d.listener, err = listen(d.path); err != nil {
		return nil, errors.Join(err, removeAll(d.path))
	}
	d.retire(true) // Linux shows everyone the name that a socket was bound to
	return d, nil
}

// release takes back a runDir that has been retired.
func (p *runDirs) release(d *runDir) {
	if d == nil {
		return
	}
	reusable := d.reusable && isEmpty(d.temp())
	p.mu.Lock()
	if reusable = reusable && !p.closed; reusable {
		p.idle = append(p.idle, d)
	}
	p.mu.Unlock()
	if !reusable {
		p.remove(d)
	}
}

func (p *runDirs) remove(d *runDir) {
	d.listener.close()
	if err := removeAll(d.path); err != nil {
		p.log.Warn("cannot remove a job's temp folder", "error", err)
	}
}

// close leaves the folders to be removed with the workspace.
func (p *runDirs) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, d := range p.idle {
		d.listener.close()
	}
	p.idle, p.closed = nil, true
}
