package folders

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
)

const (
	// ownDir is in the polled folder. It holds idFile, and each claimed file as TYPE/JOB/PATH.
	ownDir = ".jobgate"
	idFile = ownDir + "/id"
	// archivedSign ends the name of an empty folder beside TYPE, if some machine has an archive for the type.
	archivedSign = "-is-archived"
	// movingDir is in the archive and the error folder. It holds copies from other
	// file systems until they are whole, and tells every scan to keep out.
	movingDir = ".jobgate-moving"

	// Other machines may run as other users, so the umask decides.
	dirMode, fileMode = 0o777, 0o666
)

// share is a folder that has been opened for one round of work, so that a remount
// is noticed. Every path goes through an os.Root, which no name or link leads out of.
type share struct {
	settings *settings.Folder
	root     *os.Root
	outlets  map[string]*os.Root
	inStore  tasks.Folder
	claims   string
}

// openShare reads the share's id, and gives it one if it has none. A mount point
// that has lost its share thus counts as another folder, not as one whose files are gone.
func openShare(f *settings.Folder) (*share, error) {
	root, err := os.OpenRoot(f.Path)
	if err != nil {
		return nil, err
	}
	id, err := readID(root)
	if errors.Is(err, fs.ErrNotExist) {
		if err = writeID(root); err == nil || errors.Is(err, fs.ErrExist) {
			id, err = readID(root)
		}
	}
	if err != nil {
		root.Close()
		return nil, err
	}
	typeDigest := sha256.Sum256([]byte(tasks.Queue(f.Type)))
	return &share{f, root, map[string]*os.Root{}, tasks.Folder{Share: id, Type: f.Type}, fmt.Sprintf("%s/%x", ownDir, typeDigest[:6])}, nil
}

var shareID = regexp.MustCompile(`^[A-Z2-7]{26,64}$`)

func readID(root *os.Root) (string, error) {
	file, err := root.Open(idFile)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, 100))
	id := strings.TrimSpace(string(content))
	if err == nil && !shareID.MatchString(id) {
		err = fmt.Errorf("%s is damaged; restore it, or else delete it, after which a reset cannot find the files of earlier jobs", file.Name())
	}
	return id, err
}

func writeID(root *os.Root) error {
	id := rand.Text()
	draft := spot{root, ownDir + "/" + id}
	defer draft.tidy()
	if err := draft.write(strings.NewReader(id+"\n"), fileMode); err != nil {
		return err
	}
	return draft.rename(spot{root, idFile})
}

func (s *share) close() {
	for _, outlet := range s.outlets {
		outlet.Close()
	}
	s.root.Close()
}

// agreeOnArchive keeps a machine without an archive from deleting what the others would keep.
func (s *share) agreeOnArchive(isFirstVisit bool) error {
	sign := spot{s.root, s.claims + archivedSign}
	if s.settings.Archive != "" {
		if isFirstVisit {
			return sign.makeDir()
		}
		return nil
	}
	if _, err := s.root.Lstat(sign.name); err != nil {
		return unlessAbsent(err)
	}
	return fmt.Errorf("this folder's files have been archived so far, and this machine would delete them: "+
		"give it the same archive or, to stop archiving, take that from every machine and remove %s", sign)
}

// outletPaths are the error folder, and the archive if there is one.
func (s *share) outletPaths() []string {
	if s.settings.Archive == "" {
		return []string{s.settings.Errors}
	}
	return []string{s.settings.Errors, s.settings.Archive}
}

// outlet opens the archive or the error folder, and makes it if need be.
func (s *share) outlet(dir string) (*os.Root, error) {
	if opened := s.outlets[dir]; opened != nil {
		return opened, nil
	}
	outlet, err := s.makeOutlet(dir)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	own, _ := s.root.Stat(".")
	if other, _ := outlet.Stat("."); os.SameFile(own, other) {
		err = errors.New("this is the polled folder under another name")
	} else {
		err = outlet.MkdirAll(movingDir, dirMode)
	}
	if err != nil {
		outlet.Close()
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	s.outlets[dir] = outlet
	return outlet, nil
}

// makeOutlet makes no parents: if they are missing, a share is not mounted.
func (s *share) makeOutlet(dir string) (*os.Root, error) {
	open, mkdir := os.OpenRoot, os.Mkdir
	// Whoever can drop files could put a link in the place of an outlet inside the folder.
	if inside, ok := within(s.settings.Path, dir); ok {
		dir, open, mkdir = inside, s.root.OpenRoot, s.root.Mkdir
	}
	outlet, err := open(dir)
	if errors.Is(err, fs.ErrNotExist) {
		if err = mkdir(dir, dirMode); err == nil || errors.Is(err, fs.ErrExist) {
			return open(dir)
		}
	}
	return outlet, err
}

// within returns a path relative to a folder, with slashes, if it lies in that folder.
func within(folder, other string) (string, bool) {
	relative, err := filepath.Rel(folder, other)
	return filepath.ToSlash(relative), err == nil && filepath.IsLocal(relative)
}

func (s *share) claimDir(jobID string) spot { return spot{s.root, s.claims + "/" + jobID} }

// stageDir is where a job's file waits in an outlet, whole, until its original is gone.
func stageDir(outlet *os.Root, jobID string) spot {
	return spot{outlet, movingDir + "/" + jobID + "/whole"}
}

// errorNames are where a file goes in the error folder: the second if a file has
// the name of one of its subfolders. The job's id keeps them free, and lets a reset find it.
func errorNames(file tasks.File) []string {
	const longestName, longestExtension = 255, 32
	dir, name := path.Split(file.Path)
	extension := path.Ext(name)
	if len(extension) > longestExtension {
		extension = ""
	}
	stem, ending := strings.TrimSuffix(name, extension), "."+file.JobID+extension
	if room := longestName - len(ending); len(stem) > room {
		stem = strings.ToValidUTF8(stem[:room], "")
	}
	return []string{dir + stem + ending, stem + ending}
}

var errNoFile = errors.New("the file is neither among the folder's claims nor in its error folder")

// locate finds a job's file wherever a crash may have left it. Of two copies, it
// returns the one that the other was made from.
func (s *share) locate(file tasks.File) (spot, fs.FileInfo, error) {
	if !tasks.IsFileJob(file.JobID) || !filepath.IsLocal(file.Path) {
		return spot{}, nil, fmt.Errorf("%q is no path inside a folder on this system", file.Path)
	}
	found, info, err := firstFile(s.claimDir(file.JobID).join(file.Path))
	for _, dir := range s.outletPaths() {
		if !errors.Is(err, errNoFile) {
			break
		}
		outlet, outletErr := s.outlet(dir)
		if outletErr != nil {
			return spot{}, nil, unreachable{outletErr}
		}
		var spots []spot
		if dir == s.settings.Errors {
			for _, name := range errorNames(file) {
				spots = append(spots, spot{outlet, name})
			}
		}
		found, info, err = firstFile(append(spots, stageDir(outlet, file.JobID).join(file.Path))...)
	}
	return found, info, err
}

// locateStray finds the file of a job that the store knows nothing of.
func (s *share) locateStray(jobID string) (relative string, err error) {
	dirs := []spot{s.claimDir(jobID)}
	for _, dir := range s.outletPaths() {
		outlet, err := s.outlet(dir)
		if err != nil {
			return "", err
		}
		dirs = append(dirs, stageDir(outlet, jobID))
	}
	for _, dir := range dirs {
		if relative, err := dir.fileInside(); relative != "" || err != nil {
			return relative, err
		}
	}
	return "", errNoFile
}

// claimedJobs returns the ids that have a claim on the share.
func (s *share) claimedJobs() (ids []string, err error) {
	entries, err := spot{s.root, s.claims}.list()
	for _, entry := range entries {
		if tasks.IsFileJob(entry.Name()) {
			ids = append(ids, entry.Name())
		}
	}
	return ids, unlessAbsent(err)
}
