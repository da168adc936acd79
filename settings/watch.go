package settings

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"time"
)

// settleTime is how long config.yaml must rest before an edit to it counts. XML
// that is cut short never parses, but YAML often does, as a shorter list; only
// time tells that from a finished edit.
const settleTime = 3 * time.Second

// Edits receives the settings that apply without a restart, when they differ from
// the last good ones.
type Edits struct {
	// Schedules comes first. Its error counts as a mistake in the file.
	Schedules func([]Schedule) error
	Workers   func(*Workers)
	Legacy    func(Legacy)
	// Daemon is for workerd.handlers, workerd.paths and folders.
	Daemon func(*Config)
	// NeedsRestart gets the other keys that differ from what the process started with.
	NeedsRestart func(keys []string)
	// Broken is called once for each distinct error, and the last good settings
	// stand. Settings that vanish are such an error: only an empty list withdraws them.
	Broken func(error)
}

// reloaded matches the keys that Edits has a function for.
var reloaded = regexp.MustCompile(`^(workers|workers_file|legacy\..*|workerd\.handlers|workerd\.paths|folders|schedules)$`)

// Watch reads the settings again at every interval, until ctx ends; then it
// returns nil. It polls because change notifications miss network shares and
// swapped Kubernetes ConfigMaps. A signal on now applies an edit without the wait
// for more. The first good settings are those of config.
func Watch(ctx context.Context, config *Config, interval time.Duration, now <-chan os.Signal, edits Edits) error {
	if interval <= 0 {
		return fmt.Errorf("cannot watch the settings at an interval of %s", interval)
	}
	w := watcher{started: config, current: config, workers: config.Workers, edits: edits, reported: map[string]bool{}}
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
			w.poll()
		case <-now:
			clear(w.reported)
			w.pending = nil
			config, err := w.read()
			w.apply(config, err, true)
		}
	}
}

type watcher struct {
	edits            Edits
	started, current *Config
	workers          *Workers // Workers.xml applies sooner than the rest

	pending  []string        // the keys that were last said to need a restart
	reported map[string]bool // the errors since the last good reading
	seen     string          // what the last poll found
	since    time.Time       // when it was first found
}

// poll acts only on what it finds twice running, so a save in progress is not even reported.
func (w *watcher) poll() {
	config, err := w.read()
	if found := w.describe(config, err); found != w.seen {
		w.seen, w.since = found, time.Now()
		return
	}
	w.apply(config, err, time.Since(w.since) >= settleTime)
}

func (w *watcher) apply(config *Config, err error, settled bool) {
	before := w.current
	if err == nil && settled && !reflect.DeepEqual(config.Schedules, before.Schedules) {
		err = w.edits.Schedules(config.Schedules)
	}
	if err != nil {
		if !w.reported[err.Error()] {
			w.reported[err.Error()] = true
			w.edits.Broken(err)
		}
		return
	}
	if config.WorkersFile == "" && !settled {
		return
	}
	clear(w.reported)
	if config.Workers != nil && (w.workers == nil || !bytes.Equal(config.Workers.Encode(), w.workers.Encode())) {
		w.workers = config.Workers
		w.edits.Workers(config.Workers)
	}
	if !settled {
		return
	}
	w.current = config
	if !reflect.DeepEqual(config.Legacy, before.Legacy) {
		w.edits.Legacy(config.Legacy)
	}
	if !reflect.DeepEqual(config.daemonPart(), before.daemonPart()) {
		w.edits.Daemon(config)
	}
	if keys := w.started.restartKeys(config); !slices.Equal(keys, w.pending) {
		if w.pending = keys; len(keys) > 0 {
			w.edits.NeedsRestart(keys)
		}
	}
}

func (c *Config) daemonPart() []any {
	return []any{c.Workerd.Handlers, c.Workerd.Paths, c.Folders, c.SecretVariables}
}

// restartKeys lists the keys in which an edit differs, and which are read only at the start.
func (c *Config) restartKeys(edited *Config) (keys []string) {
	after := yamlSyntax.fields(reflect.ValueOf(edited).Elem(), "")
	for i, f := range yamlSyntax.fields(reflect.ValueOf(c).Elem(), "") {
		if !reloaded.MatchString(f.name) && !reflect.DeepEqual(f.value.Interface(), after[i].value.Interface()) {
			keys = append(keys, f.name)
		}
	}
	return keys
}

func (w *watcher) read() (config *Config, err error) {
	file := w.started.File
	config = new(*w.started)
	if file != "" {
		config = Default()
		config.File = file
		err = config.load(filepath.Dir(file))
	} else if config.WorkersFile != "" {
		config.Workers, err = loadWorkersFile(config.WorkersFile)
	}
	switch at := (place{source: file}); {
	case err != nil:
	case config.Workers == nil && len(w.workers.machines()) > 0:
		err = at.errorf("", `the worker settings are gone; to withdraw them, write "workers: []"`)
	case w.current.Legacy.URL != "" && config.Legacy.URL == "" && config.Legacy.Types == nil:
		err = at.errorf("", `the legacy settings are gone; to do without the old server, write "legacy: {types: []}"`)
	case len(w.current.Workerd.Handlers) > 0 && config.Workerd.Handlers == nil:
		err = at.errorf("", `the handlers are gone; to run no more jobs here, write "handlers: []"`)
	default:
		// The daemon keeps its way to the store until a restart.
		running := *config
		running.Workerd.GatewayURL = w.started.Workerd.GatewayURL
		err = running.checkDaemon()
	}
	return config, err
}

// describe tells one finding from another. The file's time is part of it,
// because two saves can both be caught at the same half-way point.
func (w *watcher) describe(config *Config, err error) string {
	var saved time.Time
	var size int64
	if info, err := os.Stat(w.started.File); err == nil {
		saved, size = info.ModTime(), info.Size()
	}
	return fmt.Sprintln(saved.UnixNano(), size, err, string(config.Workers.Encode()), config.Legacy)
}
