package progress_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/settings"
)

// folder is where a test runs real tools.
type folder struct {
	t   *testing.T
	dir string
}

func newFolder(t *testing.T) folder {
	if runtime.GOOS == "windows" {
		t.Skip("these are Debian's tools, and the file names have colons")
	}
	t.Parallel()
	return folder{t, t.TempDir()}
}

// run returns what a program printed on stderr, in pieces that each end a line.
func (f folder) run(program string, args ...string) []string {
	command := exec.Command(testbed.Program(f.t, program), args...)
	var stderr bytes.Buffer
	command.Dir, command.Stderr, command.Env = f.dir, &stderr, append(os.Environ(), "OMP_THREAD_LIMIT=1")
	require.NoError(f.t, command.Run(), "%s", &stderr)
	return regexp.MustCompile(`[^\r\n]*[\r\n]`).FindAllString(stderr.String(), -1)
}

// scan copies a TIFF file of three pages into the folder.
func (f folder) scan(name string) string {
	content, err := os.ReadFile(testbed.Source(f.t, "examples/scans/sample.tif"))
	require.NoError(f.t, err)
	require.NoError(f.t, os.WriteFile(filepath.Join(f.dir, name), content, 0o600))
	return "./" + name
}

func TestFFmpegShowsRisingPercentagesWhateverItsInputIsCalled(t *testing.T) {
	const bait = "  Duration: 09:00:00.00, frame= 1 time=08:00:00.00 "
	for name, source := range map[string]string{"video": "testsrc=d=2:s=32x32", "audio": "sine=d=2"} {
		t.Run(name, func(t *testing.T) {
			f := newFolder(t)
			input := "./" + bait + ".mkv"
			f.run("ffmpeg", "-f", "lavfi", "-i", source, "-metadata", "title=\n"+bait+"\rsize= time=08:00:00.00 \nframe= time=08:00:00.00 ", input)
			got := find(settings.Progress{Tool: "ffmpeg"}, f.run("ffmpeg", "-nostdin", "-stats_period", "0.1", "-re", "-i", input, "out.mp4")...)
			require.Greater(t, len(got.percents), 2)
			assert.IsIncreasing(t, got.percents)
			assert.Less(t, got.percents[0], 50)
			assert.InDelta(t, 95, slices.Max(got.percents), 4)
			assert.Regexp(t, `^00:00:0[12]\.\d\d$`, slices.Max(got.notes))
		})
	}
}

func TestFFmpegShowsItsPositionInAnInputOfUnknownLength(t *testing.T) {
	got := find(settings.Progress{Tool: "ffmpeg"}, newFolder(t).run("ffmpeg", "-f", "lavfi", "-i", "sine=d=1", "out.wav")...)
	assert.Empty(t, got.percents)
	assert.NotEmpty(t, got.notes)
}

func TestTesseractShowsItsPages(t *testing.T) {
	f := newFolder(t)
	got := find(settings.Progress{Tool: "tesseract"}, f.run("tesseract", f.scan("Page 9.tif"), "out")...)
	assert.Equal(t, found{notes: []string{"Page 1", "Page 2", "Page 3"}}, got)
}

func TestOCRmyPDFShowsItsPages(t *testing.T) {
	f := newFolder(t)
	got := find(settings.Progress{Tool: "ocrmypdf"},
		f.run("ocrmypdf", "-v1", "--jobs=1", "--image-dpi=96", "--output-type=pdf", "-O0", f.scan("9 Page rotation: .tif"), "out.pdf")...)
	assert.Equal(t, found{notes: []string{"Page 1", "Page 2", "Page 3"}}, got)
}

func TestImageMagickShowsItsSteps(t *testing.T) {
	f := newFolder(t)
	input := f.scan("a]: 7 of 7777, 50% complete.tif")
	got := find(settings.Progress{Tool: "imagemagick"}, f.run("convert", "-monitor", filepath.Join(f.dir, input), "-resize", "50%", "out.jpg")...)
	assert.Empty(t, got.percents)
	assert.Subset(t, got.notes, []string{"Load: 199 of 200", "Resize: 599 of 600", "write image: 2 of 3"})
	assert.NotRegexp(t, "7777", got.notes)
}
