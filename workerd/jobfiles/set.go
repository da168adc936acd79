// Package jobfiles looks after the inputs and outputs of one run. It checks the
// client's paths, lets the program write where clients do not look, and gives a
// result its final name only when the run has succeeded.
package jobfiles

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gabriel-vasile/mimetype"
	"github.com/google/uuid"

	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/workerd/fields"
	"github.com/jobgate/jobgate/workerd/paths"
)

// ErrFile marks trouble with a file, which another attempt may not meet. Other errors
// are paths.ErrNotMounted, or refuse a value for good.
var ErrFile = errors.New("trouble with a file")

type fileError struct{ error }

func (fileError) Is(target error) bool { return target == ErrFile }

// Set is the files of one run. It must be closed.
type Set struct {
	handler *settings.Handler
	monitor *paths.Monitor
	allowed paths.Map
	copyDir string
	staging staging

	// mu makes Close wait for a call that its run has given up on.
	mu      sync.Mutex
	used    []paths.Path
	outputs []*output
}

// New returns the set of a run. copyDir is where its file from a shared folder lies, or empty.
// track has a path removed if the daemon dies before untrack.
func New(jobID string, handler *settings.Handler, monitor *paths.Monitor, copyDir string, track func(path string) (untrack func(), err error)) *Set {
	s := &Set{handler: handler, monitor: monitor, allowed: monitor.Map(), copyDir: copyDir}
	if copyDir != "" {
		s.allowed = append(paths.Map{{To: copyDir}}, s.allowed...)
	}
	digest := sha256.Sum256([]byte(jobID))
	s.staging = staging{job: fmt.Sprintf("%x.", digest[:6]), run: uuid.NewString()[:8], track: track}
	return s
}

// Prepare replaces the client's paths among the values with those for the program.
func (s *Set) Prepare(values fields.Values) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	firstInput := ""
	// Inputs go first, so that a job which lacks one makes no folder.
	for _, kind := range []settings.FieldKind{settings.InputField, settings.OutputField} {
		for i := range s.handler.Fields {
			field := &s.handler.Fields[i]
			client := values[field.Name]
			var err error
			switch {
			case field.Kind != kind:
			case client == "":
				// Its default is empty, so the job may do without this file.
			case kind == settings.InputField:
				values[field.Name], err = s.prepareInput(field, client)
				firstInput = cmp.Or(firstInput, values[field.Name])
			default:
				err = s.prepareOutput(field, values, filepath.Base(cmp.Or(firstInput, "output")))
			}
			if err != nil {
				return s.blame(field, client, err)
			}
		}
	}
	return nil
}

// blame looks at the shares again, since one that has just gone explains any error.
func (s *Set) blame(field *settings.JobField, client string, cause error) error {
	if errors.Is(cause, ErrFile) {
		cause = cmp.Or(s.checkMounted(), cause)
	}
	return &fields.Error{Field: field, Value: client, Cause: cause}
}

func (s *Set) find(client string) (paths.Path, error) {
	found, err := s.allowed.Translate(client, s.handler.Dir)
	if err != nil {
		return found, err
	}
	if found.Share.To != s.copyDir {
		if err := s.monitor.Check(found); err != nil {
			return found, err
		}
		s.used = append(s.used, found)
	}
	if err = s.allowed.CheckLinks(found); err != nil && !errors.Is(err, paths.ErrOutside) {
		err = fileError{err}
	}
	return found, err
}

func (s *Set) prepareInput(field *settings.JobField, client string) (string, error) {
	found, err := s.find(client)
	if err != nil {
		return "", err
	}
	info, err := os.Stat(found.Local)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", cmp.Or(s.monitor.CheckMissing(found), error(fileError{fmt.Errorf("%s does not exist", found.Local)}))
	case err != nil:
		return "", fileError{err}
	case !info.Mode().IsRegular() && (!info.IsDir() || len(field.Content) > 0):
		return "", fmt.Errorf("%s is not a file", found.Local)
	case len(field.Content) == 0:
		return found.Local, nil
	}
	content, err := mimetype.DetectFile(found.Local)
	if err != nil {
		return "", fileError{err}
	}
	mediaType, _, _ := strings.Cut(content.String(), ";")
	if !slices.ContainsFunc(field.Content, func(pattern string) bool {
		matches, _ := path.Match(strings.ToLower(pattern), mediaType)
		return matches || content.Is(pattern)
	}) {
		return "", fmt.Errorf("the file holds %s, and the handler takes %s", mediaType, strings.Join(field.Content, ", "))
	}
	return found.Local, nil
}

// CheckMounted returns paths.ErrNotMounted if a share of these files is out of reach.
func (s *Set) CheckMounted() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.checkMounted()
}

func (s *Set) checkMounted() error {
	for _, used := range s.used {
		if err := s.monitor.Check(used); err != nil {
			return err
		}
	}
	return nil
}

// Close removes all that has not been published.
func (s *Set) Close() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, o := range s.outputs {
		err = errors.Join(err, o.remove())
	}
	return err
}
