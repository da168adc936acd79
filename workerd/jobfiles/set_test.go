package jobfiles

import (
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/workerd/fields"
	"github.com/jobgate/jobgate/workerd/paths"
)

// share is a folder that clients call S:, with the file "in/a b.tif".
type share struct {
	t       *testing.T
	dir     string
	handler *settings.Handler
}

func newShare(t *testing.T, output settings.JobField) *share {
	output.Name, output.From, output.Kind = "out", "/J/Out", settings.OutputField
	s := &share{t, t.TempDir(), &settings.Handler{Fields: []settings.JobField{{Name: "in", From: "/J/In", Kind: settings.InputField}, output}}}
	s.write(filepath.Join(s.dir, "in", "a b.tif"))
	return s
}

func (s *share) write(path string) {
	require.NoError(s.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(s.t, os.WriteFile(path, []byte(path), 0o600))
}

func confirmed() error { return nil }

func metadata(in, out string) string { return "<J><In>" + in + "</In><Out>" + out + "</Out></J>" }

func (s *share) prepare(jobID, metadata string) (*Set, fields.Values, error) {
	monitor := paths.NewMonitor(slog.New(slog.DiscardHandler), func() {})
	monitor.SetMap(paths.Map{{From: "S:", To: s.dir}})
	set := New(jobID, s.handler, monitor, "", func(string) (func(), error) { return func() {}, nil })
	values, err := fields.Read(s.handler, metadata, "")
	require.NoError(s.t, err)
	return set, values, set.Prepare(values)
}

// run plays a program that succeeds, and returns what the client then reads as its output.
func (s *share) run(out string) string {
	sent := metadata(`S:\in\a b.tif`, out)
	set, values, err := s.prepare("job", sent)
	require.NoError(s.t, err)
	assert.Equal(s.t, filepath.Join(s.dir, "in", "a b.tif"), values["in"])
	s.write(values["out"])
	published, err := set.Publish(sent, confirmed)
	require.NoError(s.t, err)
	require.NoError(s.t, set.Close())
	client := regexp.MustCompile("<Out>(.*)</Out>").FindStringSubmatch(*published.Metadata)[1]
	assert.Equal(s.t, metadata(`S:\in\a b.tif`, client), *published.Metadata)
	content, err := os.ReadFile(filepath.Join(s.dir, strings.ReplaceAll(client[2:], `\`, "/")))
	require.NoError(s.t, err)
	assert.Equal(s.t, values["out"], string(content))
	assert.True(s.t, strings.EqualFold(filepath.Ext(client), filepath.Ext(values["out"])), "the program saw %s", values["out"])
	return guid.ReplaceAllString(client, "GUID")
}

var guid = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// list names what lies in a folder of the share, at any depth.
func (s *share) list(folder string) (names []string) {
	require.NoError(s.t, fs.WalkDir(os.DirFS(filepath.Join(s.dir, folder)), ".", func(name string, _ fs.DirEntry, err error) error {
		names = append(names, guid.ReplaceAllString(name, "GUID"))
		return err
	}))
	return names[1:]
}

func TestAnOutputIsAFolderOrAnEarlierResult(t *testing.T) {
	s := newShare(t, settings.JobField{Extension: ".pdf"})
	require.NoError(t, os.Mkdir(filepath.Join(s.dir, "v1.2"), 0o700))
	for out, want := range map[string]string{
		`S:\out`:             `S:\out\a b_GUID.pdf`,
		`S:\out\`:            `S:\out\a b_GUID.pdf`,
		`s:/out/earlier.doc`: `s:/out/a b_GUID.pdf`,
		`S:\new\deep`:        `S:\new\deep\a b_GUID.pdf`,
		`S:\v1.2`:            `S:\v1.2\a b_GUID.pdf`,
	} {
		assert.Equal(t, want, s.run(out))
	}
	assert.Equal(t, []string{"a b_GUID.pdf", "a b_GUID.pdf", "a b_GUID.pdf"}, s.list("out"))
}

func TestAClientsOwnNameNeverReplacesAFile(t *testing.T) {
	s := newShare(t, settings.JobField{Extension: ".pdf", NamedByClient: true})
	assert.Equal(t, `S:\out\Report.PDF`, s.run(`S:\out\Report.PDF`))
	assert.Equal(t, `S:\out\Report_GUID.PDF`, s.run(`S:\out\Report.PDF`))
	assert.Equal(t, `S:\out\plain.pdf`, s.run(`S:\out\plain`))
	assert.Equal(t, `S:\out\run.exe.pdf`, s.run(`S:\out\run.exe`))
	assert.Equal(t, `S:\out\a b_GUID.pdf`, s.run(`S:\out`))
	assert.Len(t, s.list("out"), 5)
}

func TestOnlyAPublishedRunLeavesFiles(t *testing.T) {
	s, sent := newShare(t, settings.JobField{Extension: ".m3u8"}), metadata(`S:\in\a b.tif`, `S:\out`)
	failed, values, err := s.prepare("failed", sent)
	require.NoError(t, err)
	s.write(values["out"])
	require.NoError(t, failed.Close())
	assert.Empty(t, s.list("out"))

	set, values, err := s.prepare("job", sent)
	require.NoError(t, err)
	_, err = set.Publish(sent, confirmed)
	require.ErrorContains(t, err, "did not write the file")
	s.write(values["out.base"] + "0.ts")
	_, err = set.Publish(sent, confirmed)
	require.ErrorContains(t, err, "0.ts")
	s.write(values["out"])
	_, err = set.Publish(sent, confirmed)
	require.NoError(t, err)
	require.NoError(t, set.Close())
	assert.ElementsMatch(t, []string{"GUID0.ts", "a b_GUID.m3u8"}, s.list("out"))
}

func TestARunRemovesWhatDeadMachinesLeft(t *testing.T) {
	s, sent := newShare(t, settings.JobField{}), metadata(`S:\in\a b.tif`, `S:\out`)
	partial := map[string]string{}
	for _, id := range []string{"job", "long dead", "running"} {
		set, values, err := s.prepare(id, sent)
		require.NoError(t, err)
		defer set.Close()
		s.write(values["out"])
		partial[id] = values["out"]
	}
	then := time.Now().Add(-abandonedAfter - time.Minute)
	require.NoError(t, os.Chtimes(filepath.Dir(partial["long dead"]), then, then))

	s.run(`S:\out`)

	assert.NoFileExists(t, partial["job"])
	assert.NoFileExists(t, partial["long dead"])
	assert.FileExists(t, partial["running"])
}

func TestALiveRunOutlastsAServerWhoseClockIsBehind(t *testing.T) {
	s := newShare(t, settings.JobField{})
	set, values, err := s.prepare("running", metadata(`S:\in\a b.tif`, `S:\out`))
	require.NoError(t, err)
	defer set.Close()
	dir, onServer := filepath.Dir(values["out"]), time.Now().Add(-3*abandonedAfter)
	require.NoError(t, os.Chtimes(dir, onServer, onServer))
	(&staging{job: "other."}).removeAbandoned(filepath.Dir(dir), onServer.Add(time.Minute))
	assert.DirExists(t, dir)
}

func TestABadPathMakesNoFolder(t *testing.T) {
	s := newShare(t, settings.JobField{})
	s.handler.Fields[0].Content = []string{"image/*"}
	for sent, want := range map[string]struct {
		cause     string
		isRetried bool
	}{
		metadata(`S:\in\gone.tif`, `S:\out`):       {`The field in (/J/In) is "S:\in\gone.tif": ` + filepath.Join(s.dir, "in", "gone.tif") + " does not exist.", true},
		metadata(`S:\in`, `S:\out`):                {"is not a file", false},
		metadata(`S:\in\a b.tif`, `S:\out`):        {"the file holds text/plain, and the handler takes image/*", false},
		metadata(`S:\..\a.tif`, `S:\out`):          {"outside the folders of workerd.paths", false},
		metadata(`\\backup\scans\a.tif`, `S:\out`): {"workerd.paths", false},
	} {
		_, _, err := s.prepare("job", sent)
		require.ErrorContains(t, err, want.cause)
		assert.Equal(t, want.isRetried, errors.Is(err, ErrFile), want.cause)
	}
	assert.NoDirExists(t, filepath.Join(s.dir, "out"))
}
