package settings

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	pollInterval = 250 * time.Millisecond
	longEnough   = settleTime + 3*pollInterval
	twoInline    = "workers:\n- name: A\n  job_types:\n  - name: Ocr\n  - name: Echo\n"
)

// watched runs Watch on real files, under synctest's clock.
type watched struct {
	t       *testing.T
	mutex   sync.Mutex
	changes []string // the type names of each change
	errors  []error
	signals chan os.Signal
}

func watch(t *testing.T, config *Config) *watched {
	w := &watched{t: t, signals: make(chan os.Signal)}
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan error)
	changed := func(change string) {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		w.changes = append(w.changes, change)
	}
	go func() {
		done <- Watch(ctx, config, pollInterval, w.signals, Edits{
			Workers: func(workers *Workers) { changed(strings.Join(workers.TypeNames(), " ")) },
			Legacy:  func(legacy Legacy) { changed(fmt.Sprint(legacy.URL, legacy.Types)) },
			Schedules: func(schedules []Schedule) error {
				if len(schedules) > 1 {
					return errors.New("the store refuses them")
				}
				changed(fmt.Sprint(len(schedules), " schedules"))
				return nil
			},
			Daemon: func(c *Config) {
				changed(fmt.Sprint(c.Workerd.Handlers[0].Command, len(c.Workerd.Paths), len(c.Folders)))
			},
			NeedsRestart: func(keys []string) { changed(fmt.Sprint("restart ", keys)) },
			Broken: func(err error) {
				w.mutex.Lock()
				defer w.mutex.Unlock()
				w.errors = append(w.errors, err)
			},
		})
	}()
	t.Cleanup(func() {
		stop()
		assert.NoError(t, <-done)
	})
	return w
}

// after lets time pass, asserts the changes since the last call, and returns the errors.
func (w *watched) after(wait time.Duration, changes ...string) []error {
	w.t.Helper()
	time.Sleep(wait)
	synctest.Wait()
	w.mutex.Lock()
	defer w.mutex.Unlock()
	assert.Equal(w.t, changes, w.changes)
	errors := w.errors
	w.changes, w.errors = nil, nil
	return errors
}

func watchXML(t *testing.T) (*watched, *Config) {
	config, err := loadXML(t, fullXML)
	require.NoError(t, err)
	return watch(t, config), config
}

func TestWatchReportsOnlyRealChanges(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, config := watchXML(t)
		assert.Empty(t, w.after(longEnough))
		write(t, config.WorkersFile, "<!-- a note -->"+strings.ReplaceAll(fullXML, `"OCR"`, `"OCR" Attempts="3"`))
		assert.Empty(t, w.after(longEnough))

		write(t, config.WorkersFile, jobTypes(`<JobType Name="New"/>`))
		assert.Empty(t, w.after(2*pollInterval, "New"))
		assert.Empty(t, w.after(longEnough))

		write(t, config.File, twoInline)
		assert.Empty(t, w.after(longEnough, "Ocr Echo"))
		write(t, config.File, strings.TrimSuffix(twoInline, "  - name: Echo\n"))
		assert.Empty(t, w.after(longEnough, "Ocr"))
		write(t, config.File, "workers: []")
		assert.Empty(t, w.after(longEnough, ""))
		write(t, config.File, "")
		assert.Empty(t, w.after(longEnough))
	})
}

func TestWatchReportsEachErrorOnceAndKeepsTheSettings(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, config := watchXML(t)
		theError := func() error {
			errors := w.after(longEnough)
			require.Len(t, errors, 1)
			return errors[0]
		}
		for range 2 {
			write(t, config.WorkersFile, jobTypes(`<JobType Name="a" Atempts="2"/>`))
			require.ErrorContains(t, theError(), "line 2: unknown attribute Atempts")
			require.NoError(t, os.Remove(config.WorkersFile))
			require.ErrorIs(t, theError(), fs.ErrNotExist)
			write(t, config.WorkersFile, fullXML)
			assert.Empty(t, w.after(longEnough))
		}
		write(t, config.File, "")
		require.ErrorContains(t, theError(), `write "workers: []"`)
		require.NoError(t, os.Remove(config.File))
		require.ErrorIs(t, theError(), fs.ErrNotExist)
	})
}

func TestWatchNeverTakesHalfOfAnXMLFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, config := watchXML(t)
		edited := jobTypes(`<JobType Name="One"/><JobType Name="Two"/>`)
		for cut := range len(edited) {
			write(t, config.WorkersFile, edited[:cut])
			w.after(longEnough)
		}
		write(t, config.WorkersFile, edited)
		w.after(longEnough, "One Two")
	})
}

func TestWatchWaitsOutASlowSaveOfTheInlineForm(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config := mustLoad(t, twoInline)
		w := watch(t, config)
		edited, saved := twoInline+"  - name: More\n", time.Now()
		for cut := range len(edited) {
			write(t, config.File, edited[:cut])
			// The file system's clock does not follow the test's.
			saved = saved.Add(settleTime)
			require.NoError(t, os.Chtimes(config.File, saved, saved))
			w.after(settleTime - pollInterval)
		}
		write(t, config.File, edited)
		w.after(longEnough, "Ocr Echo More")
	})
}

func TestWatchFollowsASwappedConfigMap(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("symbolic links need a privilege on Windows")
	}
	synctest.Test(t, func(t *testing.T) {
		mount := t.TempDir()
		swapIn := func(jobType string) {
			version := t.TempDir()
			write(t, filepath.Join(version, "config.yaml"), "workers_file: Workers.xml")
			write(t, filepath.Join(version, "Workers.xml"), jobTypes(`<JobType Name="`+jobType+`"/>`))
			require.NoError(t, os.Symlink(version, filepath.Join(mount, "..next")))
			require.NoError(t, os.Rename(filepath.Join(mount, "..next"), filepath.Join(mount, "..data")))
		}
		swapIn("Old")
		for _, name := range []string{"config.yaml", "Workers.xml"} {
			require.NoError(t, os.Symlink(filepath.Join("..data", name), filepath.Join(mount, name)))
		}
		config, err := Load(filepath.Join(mount, "config.yaml"))
		require.NoError(t, err)
		w := watch(t, config)
		swapIn("New")
		assert.Empty(t, w.after(longEnough, "New"))
	})
}

func TestWatchWithoutAConfigFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config := Default()
		config.Workers, config.Legacy = fullWorkers(), Legacy{URL: "http://old", Types: []string{"Ocr"}}
		assert.Empty(t, watch(t, config).after(longEnough))

		config = Default()
		config.WorkersFile = write(t, filepath.Join(t.TempDir(), "Workers.xml"), fullXML)
		assert.Empty(t, watch(t, config).after(longEnough, "Ocr Echo"))
	})
}

func TestWatchFollowsTheLegacySettingsAndKeepsTheLastGoodOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, config := watchXML(t)
		edit := func(legacy string) { write(t, config.File, "workers_file: "+config.WorkersFile+"\n"+legacy) }
		edit("legacy: {url: 'http://old', types: [Ocr]}")
		w.after(settleTime - pollInterval)
		assert.Empty(t, w.after(longEnough, "http://old[Ocr]"))

		for _, broken := range [][2]string{
			{"", `write "legacy: {types: []}"`},
			{"legacy: {url: 'http://old'}", "set legacy.types too"},
			{"legacy: {types: [Ocr]}", "set legacy.url too"},
			{"legacy: {url: 'http://old', typs: []}", "the nearest known one is legacy.types"},
		} {
			edit(broken[0])
			errors := w.after(longEnough)
			require.Len(t, errors, 1)
			require.ErrorContains(t, errors[0], broken[1])
		}
		edit("legacy: {url: 'http://old', types: [Ocr]}")
		assert.Empty(t, w.after(longEnough))
		edit("legacy: {types: []}")
		assert.Empty(t, w.after(longEnough, "[]"))
	})
}

func TestWatchFollowsHandlersPathsFoldersAndSchedules(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const handler, schedule = "workerd:\n  handlers: [{type: A, command: [new], progress: {pattern: '(\\d+)%'}}]\n", "{name: %s, cron: '@daily', type: A}"
		config := mustLoad(t, strings.Replace(handler, "new", "old", 1))
		w := watch(t, config)
		assert.Empty(t, w.after(longEnough), "settings that hold a pattern equal themselves")

		for _, edit := range [][2]string{
			{handler, "[new] 0 0"},
			{handler + "  paths: [{to: scans}]", "[new] 1 0"},
			{handler + "folders: [{path: in, type: A}]", "[new] 0 1"},
			{handler + "folders: [{path: in, type: A}]\nschedules: [" + fmt.Sprintf(schedule, "a") + "]", "1 schedules"},
		} {
			write(t, config.File, edit[0])
			assert.Empty(t, w.after(longEnough, edit[1]))
		}
		for _, broken := range [][2]string{
			{"", `write "handlers: []"`},
			{"workerd: {handlers: [{type: A}]}", "command"},
			{strings.Replace(handler, "new", "newer", 1) + fmt.Sprintf("schedules: ["+schedule+","+schedule+"]", "a", "b"), "the store refuses them"},
		} {
			write(t, config.File, broken[0])
			errors := w.after(longEnough)
			require.Len(t, errors, 1)
			require.ErrorContains(t, errors[0], broken[1])
		}
	})
}

func TestWatchNamesTheKeysThatNeedARestartOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config := mustLoad(t, "workerd: {handlers: [{type: A, command: [old]}]}")
		w := watch(t, config)
		write(t, config.File, "log: {level: debug}\nworkerd: {lease: 1m, handlers: [{type: A, command: [new]}]}")
		assert.Empty(t, w.after(2*longEnough, "[new] 0 0", "restart [log.level workerd.lease]"))
	})
}

func TestASignalAppliesAnEditAtOnceAndRepeatsItsError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config := mustLoad(t, "workerd: {handlers: [{type: A, command: [old]}]}")
		w := watch(t, config)
		write(t, config.File, "workerd: {handlers: [{type: A, command: [new]}]}")
		w.signals <- syscall.SIGHUP
		assert.Empty(t, w.after(0, "[new] 0 0"))

		write(t, config.File, "workerd: [")
		assert.Len(t, w.after(longEnough), 1)
		w.signals <- syscall.SIGHUP
		assert.Len(t, w.after(0), 1)
	})
}
