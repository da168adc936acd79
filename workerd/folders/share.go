package folders

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/filejobs"
	"github.com/jobgate/jobgate/workerd/files"
)

const (
	// ownDir is in the polled folder. It holds idFile, and each claimed file as TYPE/JOB/PATH.
	ownDir = ".jobgate"
	idFile = ownDir + "/id"
	// archivedMarker ends the name of an empty folder beside TYPE, if some machine has an archive for the type.
	archivedMarker = "-is-archived"
	// movingDir is in the archive and the error folder. It holds copies from other
	// file systems until they are whole, and tells every scan to keep out.
	movingDir = ".jobgate-moving"

	// Other machines may run as other users, so the umask decides.
	dirMode, fileMode = 0o777, 0o666
)

// share is a folder that has been opened for one batch of work, so that a remount
// is noticed. Every path goes through an os.Root, which no name or link leads out of.
type share struct {
	settings     *settings.Folder
	root         *os.Root
	destinations map[string]*os.Root
	inStore      filejobs.Folder
	claims       string
}

// openShare reads the share's id, and gives it one if it has none. A mount point
// that has lost its share thus counts as another folder, not as one whose files are gone.
func openShare(f *settings.Folder) (*share, error) {
	root, err := openMounted(f.Path, func() (*os.Root, error) { return os.OpenRoot(f.Path) })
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
	return &share{f, root, map[string]*os.Root{}, filejobs.Folder{Share: id, Type: f.Type}, fmt.Sprintf("%s/%x", ownDir, typeDigest[:6])}, nil
}

// openMounted also checks once the folder is open, after which an unmount cannot change what that is.
func openMounted(dir string, open func() (*os.Root, error)) (*os.Root, error) {
	if err := files.CheckMounted(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	root, err := open()
	if err != nil {
		return nil, err
	}
	if err := files.CheckMounted(dir); err != nil {
		root.Close()
		return nil, err
	}
	return root, nil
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
	draft := location{root, ownDir + "/" + id}
	defer draft.discard()
	if err := draft.write(strings.NewReader(id+"\n"), fileMode); err != nil {
		return err
	}
	return draft.rename(location{root, idFile})
}

func (s *share) close() {
	for _, destination := range s.destinations {
		destination.Close()
	}
	s.root.Close()
}

// agreeOnArchive keeps a machine from deleting what the others would keep.
func (s *share) agreeOnArchive(isFirstVisit bool) error {
	marker := location{s.root, s.claims + archivedMarker}
	if !s.settings.DeleteOriginals {
		if isFirstVisit {
			return marker.makeDir()
		}
		return nil
	}
	if _, err := s.root.Lstat(marker.name); err != nil {
		return unlessAbsent(err)
	}
	return fmt.Errorf("this folder's files have been archived so far, and this machine would delete them: "+
		"give it the same archive or, to stop archiving, set delete_originals on every machine and remove %s", marker)
}

// destinationPaths are the error folder, and the archive if originals go there.
func (s *share) destinationPaths() []string {
	if s.settings.DeleteOriginals {
		return []string{s.settings.Errors}
	}
	return []string{s.settings.Errors, s.settings.ArchivePath()}
}

func (s *share) checkDestinations() error {
	for _, dir := range s.destinationPaths() {
		if _, err := s.destination(dir); err != nil {
			return err
		}
	}
	return nil
}

// destination opens the archive or the error folder, and makes it if need be.
func (s *share) destination(dir string) (*os.Root, error) {
	if opened := s.destinations[dir]; opened != nil {
		return opened, nil
	}
	destination, err := openMounted(dir, func() (*os.Root, error) { return s.makeDestination(dir) })
	if err != nil {
		return nil, machineFault{fmt.Errorf("%s: %w", dir, err)}
	}
	own, _ := s.root.Stat(".")
	if other, _ := destination.Stat("."); os.SameFile(own, other) {
		err = errors.New("this is the polled folder under another name")
	} else {
		err = destination.MkdirAll(movingDir, dirMode)
	}
	if err != nil {
		destination.Close()
		return nil, machineFault{fmt.Errorf("%s: %w", dir, err)}
	}
	s.destinations[dir] = destination
	return destination, nil
}

// makeDestination makes no parents: if they are missing, a share is not mounted.
func (s *share) makeDestination(dir string) (*os.Root, error) {
	open, mkdir := os.OpenRoot, os.Mkdir
	inside, isInside := files.Within(s.settings.Path, dir)
	if isInside {
		// Whoever can drop files could put a link in the place of a destination inside the folder.
		dir, open, mkdir = inside, s.root.OpenRoot, s.root.Mkdir
	}
	destination, err := open(dir)
	if !errors.Is(err, fs.ErrNotExist) {
		return destination, err
	}
	if !isInside && s.settings.Archive == "" && files.IsMountPoint(s.settings.Errors) {
		// Beside a share lies this machine's own disk, and beside a volume one that goes with its container.
		return nil, errors.New("errors is a mount point, so this would be made on another disk: set archive, or make this folder yourself")
	}
	if err := mkdir(dir, dirMode); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return open(dir)
}

func (s *share) claimDir(jobID string) location { return location{s.root, s.claims + "/" + jobID} }

// stageDir is where a job's file waits in a destination, whole, until its original is gone.
func stageDir(destination *os.Root, jobID string) location {
	return location{destination, movingDir + "/" + jobID + "/whole"}
}

var errNoFile = errors.New("the file is neither among the folder's claims nor in its error folder")

// locate finds a job's file wherever a crash may have left it. Of two copies, it
// returns the one that the other was made from.
func (s *share) locate(file filejobs.File) (location, fs.FileInfo, error) {
	if !filejobs.IsFileJob(file.JobID) || !filepath.IsLocal(file.Path) {
		return location{}, nil, fmt.Errorf("%q is no path inside a folder on this system", file.Path)
	}
	found, info, err := firstFile(s.claimDir(file.JobID).join(file.Path))
	for _, dir := range s.destinationPaths() {
		if !errors.Is(err, errNoFile) {
			break
		}
		destination, openErr := s.destination(dir)
		if openErr != nil {
			return location{}, nil, openErr
		}
		var locations []location
		if dir == s.settings.Errors {
			for _, name := range errorNames(file) {
				locations = append(locations, location{destination, name})
			}
		}
		found, info, err = firstFile(append(locations, stageDir(destination, file.JobID).join(file.Path))...)
	}
	return found, info, err
}

// locateOrphan finds the file of a job that the store knows nothing of.
func (s *share) locateOrphan(jobID string) (relative string, err error) {
	dirs := []location{s.claimDir(jobID)}
	for _, dir := range s.destinationPaths() {
		destination, err := s.destination(dir)
		if err != nil {
			return "", err
		}
		dirs = append(dirs, stageDir(destination, jobID))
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
	entries, err := location{s.root, s.claims}.list()
	for _, entry := range entries {
		if filejobs.IsFileJob(entry.Name()) {
			ids = append(ids, entry.Name())
		}
	}
	return ids, unlessAbsent(err)
}
