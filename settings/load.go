package settings

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"

	"github.com/jobgate/jobgate/tasks"
)

const defaultFile = "config.yaml"

// Default gives the defaults, without reading a file or a variable.
func Default() *Config {
	config := defaults[Config]()
	config.Limits.Limits = tasks.DefaultLimits
	config.Workerd.Name, _ = os.Hostname() // Load asks for a name if there is none
	return &config
}

// Load reads the settings: variables over the file over the defaults. An empty
// path means the file that JOBGATE_CONFIG names, or else config.yaml in the
// working folder if there is one. A mistake in a setting gives an *Error.
func Load(path string) (*Config, error) {
	path = cmp.Or(path, os.Getenv(fileVariable))
	isNamed := path != ""
	path, err := filepath.Abs(cmp.Or(path, defaultFile))
	if err != nil {
		return nil, fmt.Errorf("config file: %w", err)
	}
	config := Default()
	// Lstat, so that a link to nowhere is an error and not a start on the defaults.
	if _, err := os.Lstat(path); isNamed || !errors.Is(err, fs.ErrNotExist) {
		config.File = path
	}
	if err := config.load(filepath.Dir(path)); err != nil {
		return nil, err
	}
	return config, nil
}

func (c *Config) load(folder string) error {
	s := binder{yamlSyntax, folder, &c.SecretVariables}.scope(reflect.ValueOf(c).Elem(), "")
	if err := s.readFile(c.File); err != nil {
		return err
	}
	variables, err := bindVariables(s.fields)
	if err != nil {
		return err
	}
	if err := s.setFields(variables); err != nil {
		return err
	}
	if err := s.checkAccess(&c.Gateway); err != nil {
		return err
	}
	if err := cmp.Or(c.Legacy.check(), c.Retention.check(), c.checkDaemon()); err != nil {
		return err
	}
	if c.Workerd.Name == "" {
		return errors.New("this machine has no host name; set workerd.name")
	}
	if c.WorkersFile == "" {
		return nil
	}
	if c.Workers != nil {
		return s.written["workers"].errorf("workers", "workers_file is set too; keep the worker settings in one place")
	}
	c.Workers, err = loadWorkersFile(c.WorkersFile)
	return err
}

func (s scope) readFile(path string) error {
	if path == "" {
		return nil
	}
	raw, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("config file: %w", err)
	}
	root, err := readYAML(string(raw), func(line int) place { return place{path, line} })
	if err != nil {
		return err
	}
	return s.collect(root, "")
}

func loadWorkersFile(path string) (*Workers, error) {
	raw, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("workers_file: %w", err)
	}
	document, err := readWorkersXML(raw, path)
	if err != nil {
		return nil, err
	}
	var workers Workers
	if err := (binder{syntax: xmlSyntax}).fill(reflect.ValueOf(&workers).Elem(), document, ""); err != nil {
		return nil, err
	}
	return &workers, nil
}
