package process

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Spec describes a program to start.
type Spec struct {
	// Command is the program and its arguments. A bare name is looked up in the
	// PATH of Env, or in this process's if Env has none. A relative path starts
	// at Dir.
	Command []string
	// Dir is the working folder. Empty means this process's.
	Dir string
	// Env is the whole environment, but for the variables that name the report
	// channel and the temp folder, and mark the tree. Of two values for one name,
	// the later counts.
	Env []string
	// LongestReport is the length past which an unfinished line of the report
	// channel must reach the reader, to be refused. Zero means 64 MiB.
	LongestReport int
	// Begin, if set, is called before the start, so that the program finds its input waiting.
	Begin func(Input)
}

// Find returns the absolute path of a spec's program, or why it cannot be run.
func Find(spec Spec) (string, error) {
	if len(spec.Command) == 0 || spec.Command[0] == "" {
		return "", errors.New("the command names no program")
	}
	if err := spec.check(); err != nil {
		return "", spec.cannotRun(err)
	}
	path, err := spec.locate()
	if err != nil {
		return "", spec.cannotRun(err)
	}
	return path, nil
}

func (spec Spec) cannotRun(cause error) error {
	return fmt.Errorf("cannot run %s: %w", spec.Command[0], cause)
}

func (spec Spec) check() error {
	for i, argument := range spec.Command {
		if strings.ContainsRune(argument, 0) {
			return fmt.Errorf("argument %d holds a NUL character", i)
		}
	}
	for _, variable := range spec.Env {
		if strings.ContainsRune(variable, 0) {
			name, _, _ := strings.Cut(variable, "=")
			return fmt.Errorf("the variable %q holds a NUL character", name)
		}
	}
	if spec.Dir == "" {
		return nil
	}
	info, err := os.Stat(spec.Dir)
	if err != nil {
		return fmt.Errorf("working folder %s: %w", spec.Dir, errors.Unwrap(err))
	}
	if !info.IsDir() {
		return fmt.Errorf("working folder %s: not a folder", spec.Dir)
	}
	return nil
}

func (spec Spec) locate() (string, error) {
	name := spec.Command[0]
	if filepath.Base(name) == name {
		return searchPath(name, spec.path())
	}
	if filepath.VolumeName(name) == "" && !os.IsPathSeparator(name[0]) {
		name = filepath.Join(spec.Dir, name)
	}
	name, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return executable(name)
}

func (spec Spec) path() string {
	if path, set := spec.lookup("PATH"); set {
		return path
	}
	return os.Getenv("PATH")
}

func (spec Spec) lookup(wanted string) (value string, set bool) {
	for _, variable := range slices.Backward(spec.Env) {
		name, value, _ := strings.Cut(variable, "=")
		if name == wanted || runtime.GOOS == "windows" && strings.EqualFold(name, wanted) {
			return value, true
		}
	}
	return "", false
}

// searchPath skips relative entries, which would run whatever lies in the
// working folder.
func searchPath(name, path string) (string, error) {
	var refusal error
	for _, folder := range filepath.SplitList(path) {
		if !filepath.IsAbs(folder) {
			continue
		}
		candidate := filepath.Join(folder, name)
		found, err := executable(candidate)
		if err == nil {
			return found, nil
		}
		if refusal == nil && errors.Is(err, fs.ErrPermission) && isFile(candidate) {
			refusal = err
		}
	}
	if refusal != nil {
		return "", refusal
	}
	return "", fmt.Errorf("%w (%s)", exec.ErrNotFound, path)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

func executable(path string) (string, error) {
	found, err := exec.LookPath(path)
	switch {
	case err == nil:
		return found, nil
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, exec.ErrNotFound):
		return "", fmt.Errorf("%s: %w", path, fs.ErrNotExist)
	default:
		return "", fmt.Errorf("%s is not an executable file: %w", path, errors.Unwrap(err))
	}
}

// environment is Env with more variables, and each name in it once.
func (spec Spec) environment(more ...string) []string {
	return (&exec.Cmd{Env: slices.Concat(spec.Env, more)}).Environ()
}
