//go:build unix

package integration

import (
	"fmt"
	"image"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/compat/clients/wcf"
	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/wsdl"
)

const unc = `\\files\scans\`

// site is a node whose folder scans is the share that clients call unc. It has in\a b.tif, of three pages.
type site struct {
	operator
	share, temp string
}

func recipe(t *testing.T, name string) string {
	return strings.Replace(readFile(t, testbed.Source(t, "examples/recipes/"+name+".yaml")), "../scans", "scans", 1)
}

func newSite(t *testing.T, config string) site {
	t.Helper()
	s := site{operator: operator{t: t, Node: testbed.NewNode(t, "serve", config)}, temp: t.TempDir()}
	s.Env = append(s.Env, "TMPDIR="+s.temp, "JOBGATE_WORKERD_CANCEL_GRACE=1s", "JOBGATE_WORKERD_LEASE=2s")
	s.WriteFile("scans/in/a b.tif", readFile(t, testbed.Source(t, "examples/scans/sample.tif")))
	s.share = filepath.Join(s.Dir, "scans")
	return s
}

// local finds a client's path on the share.
func (s site) local(path string) string {
	s.t.Helper()
	rest, isOnShare := strings.CutPrefix(path, unc)
	require.True(s.t, isOnShare, path)
	return filepath.Join(s.share, strings.ReplaceAll(rest, `\`, "/"))
}

var resultPath = regexp.MustCompile(`\\\\files\\scans\\[^<"]*_[0-9a-f-]{36}\.\w+`)

// result finds the file whose path a run has put into some metadata.
func (s site) result(metadata string) string { return s.local(resultPath.FindString(metadata)) }

func tool(t *testing.T, program string, arguments ...string) string {
	t.Helper()
	output, err := exec.Command(testbed.Program(t, program), arguments...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return string(output)
}

func (s site) makeVideo(name string, seconds int) string {
	path := filepath.Join(s.share, "in", name)
	tool(s.t, "ffmpeg", "-f", "lavfi", "-i", "testsrc=s=161x121:r=10", "-f", "lavfi", "-i", "sine", "-t", fmt.Sprint(seconds), "-c:v", "mjpeg", path)
	return path
}

func assertPlayable(t *testing.T, video, duration string) {
	t.Helper()
	assert.Empty(t, tool(t, "ffmpeg", "-v", "error", "-i", video, "-f", "null", "-"))
	assert.Regexp(t, `(?s)Duration: 00:00:`+duration+`.*Video: h264 .* 160x120.*Audio: aac`, tool(t, "ffprobe", video))
}

func multimediaData(source string) string {
	return "<MultimediaData><SourceFile>" + unc + source + "</SourceFile><TargetFile>" + unc + "out</TargetFile><ProfileName>Mobile</ProfileName></MultimediaData>"
}

// inRealTime makes ffmpeg take as long as its video, on any machine.
func inRealTime(t *testing.T) string {
	return strings.Replace(recipe(t, "ffmpeg"), "- -i\n", "- -re\n        - -i\n", 1)
}

// filesIn lists the regular files of a folder, at any depth.
func filesIn(folder string) (files []string) {
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files = append(files, path)
		}
		return nil
	})
	return files
}

// desk is a desktop client, on Microsoft's WCF.
type desk struct{ *wcf.Host }

func startDesk(t *testing.T) desk {
	return desk{wcf.Start(t, testbed.Program(t, "pwsh"), readFile(t, "testdata/Desk.cs"))}
}

// complete returns a job's result on the share, and the percentages between 0 and 100 that the client saw.
func (d desk) complete(s site, mode, jobType, metadata, outputElement string) (result string, steps []string) {
	answer := d.Run(s.t, "Desk.AddAndWatch", s.URL+"/LEADTOOLSJobProcessorServices/JobService.svc", mode, jobType, metadata, outputElement)
	path, percentages, _ := strings.Cut(answer, "\n")
	assert.Equal(s.t, path, resultPath.FindString(path))
	return s.local(path), strings.Fields(percentages)
}

func TestAWCFClientGetsItsResultsFromSettingsAlone(t *testing.T) {
	t.Parallel()
	client := startDesk(t)

	t.Run("a searchable PDF", func(t *testing.T) {
		testbed.Program(t, "ocrmypdf")
		s := newSite(t, recipe(t, "ocrmypdf"))
		s.Start()
		pdf, _ := client.complete(s, "Buffered", "Ocr", ocrData(unc+`in\a b.tif`, unc+"out", "Pdf"), "DocumentFileName")
		assert.Regexp(t, `/out/a b_[0-9a-f-]{36}\.pdf$`, pdf)
		assert.Contains(t, tool(t, "pdftotext", pdf, "-"), "This is the last page.")
		assert.Equal(t, []string{pdf}, filesIn(s.share+"/out"))
	})

	t.Run("a playable video, with rising progress", func(t *testing.T) {
		s := newSite(t, startRedis(t)+inRealTime(t))
		s.makeVideo("talk.avi", 3)
		s.Start()
		video, steps := client.complete(s, "Streamed", "Multimedia", multimediaData(`in\talk.avi`), "TargetFile")
		assertPlayable(t, video, "03")
		assert.GreaterOrEqual(t, len(steps), 2)
	})

	t.Run("the text of each page, from a job in Go", func(t *testing.T) {
		s := serveExamples(t)
		subjects := []string{"harbour", "mountain", "library", "orchard", "railway", "festival"}
		var pages []string
		for _, subject := range subjects {
			// Enough lines that a page outlasts the pace at which progress is stored.
			pages = append(pages, strings.Repeat("This page tells the story of the "+subject+"\n", 12))
		}
		s.WriteFile("scans/R&D é.tif", string(scan(t, pages...)))
		document, steps := client.complete(s, "Buffered", "OCR", ocrData(unc+"R&amp;D é.tif", unc+"R&amp;D", "Text"), "DocumentFileName")
		texts := strings.Split(readFile(t, document), "\f")
		require.Len(t, texts, len(subjects))
		for i, subject := range subjects {
			assert.Contains(t, texts[i], "This page tells the story of the "+subject)
		}
		assert.GreaterOrEqual(t, len(steps), 2)
	})
}

func TestAnAbortOrAKillLeavesTheShareAndTheTempFolderClean(t *testing.T) {
	t.Parallel()
	interrupt := func(t *testing.T, s site, jobType, metadata string, isUnderWay func() bool) {
		s.Start()
		jobs := newClient(t, s.URL)
		id := jobs.add(jobType, metadata)
		testbed.Until(t, "the tool is writing", isUnderWay)
		jobs.call("AbortJob", wsdl.String("ID", id))
		assert.Equal(t, metadata, jobs.awaitStatus(id, tasks.Aborted).Metadata)
		assertEmpty(t, s.share+"/out")
		assert.Empty(t, filesIn(s.temp))

		jobs.add(jobType, metadata)
		testbed.Until(t, "the tool is writing", isUnderWay)
		s.Kill()
		testbed.Until(t, "all is removed", func() bool {
			onShare, _ := filepath.Glob(s.share + "/out/*")
			inTemp, _ := filepath.Glob(s.temp + "/*")
			return len(onShare)+len(inTemp) == 0
		})
	}
	t.Run("ffmpeg", func(t *testing.T) {
		t.Parallel()
		s := newSite(t, inRealTime(t))
		s.makeVideo("long.avi", 50)
		interrupt(t, s, "Multimedia", multimediaData(`in\long.avi`), func() bool { return len(filesIn(s.share+"/out")) > 0 })
	})
	t.Run("ocrmypdf", func(t *testing.T) {
		t.Parallel()
		testbed.Program(t, "ocrmypdf")
		s := newSite(t, recipe(t, "ocrmypdf"))
		interrupt(t, s, "Ocr", ocrData(unc+`in\a b.tif`, unc+"out", "Pdf"), func() bool {
			return strings.Contains(strings.Join(filesIn(s.temp), " "), "origin.pdf")
		})
	})
}

// refused expects a try to fail, and to leave nothing on the share.
func (s site) refused(jobType, metadata, cause string) {
	s.t.Helper()
	before := filesIn(s.share)
	result := s.run("try", jobType, metadata)
	assert.Equal(s.t, 7, result.code, metadata)
	assert.Contains(s.t, result.stderr, cause)
	assert.Equal(s.t, before, filesIn(s.share))
}

func TestFFmpegRecipe(t *testing.T) {
	t.Parallel()
	s := newSite(t, recipe(t, "ffmpeg"))
	source := s.makeVideo("-a: 100%d.avi", 2)
	assertPlayable(t, s.result(s.ok("try", "Multimedia", multimediaData(`in\-a: 100%d.avi`))), "02")

	s.WriteFile("scans/cut.avi", readFile(t, source)[:30_000])
	s.refused("Multimedia", multimediaData("cut.avi"), "corrupt")
	s.WriteFile("scans/list.avi", "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:2,\n"+source+"\n#EXT-X-ENDLIST\n")
	s.refused("Multimedia", multimediaData("list.avi"), "not on whitelist")
}

func TestTesseractRecipe(t *testing.T) {
	t.Parallel()
	testbed.Program(t, "tesseract")
	s := newSite(t, recipe(t, "tesseract"))
	s.WriteFile("scans/letter.tif", string(scan(t, "A short letter")))
	for format, want := range map[string][2]string{
		"Text": {".txt", "A short letter"}, "Pdf": {".pdf", "/Count 1"}, "Html": {".hocr", ">letter</span>"}, "AltoXml": {".xml", `CONTENT="letter"`},
	} {
		document := s.result(s.ok("try", "Ocr", ocrData(unc+"letter.tif", unc+"out", format)))
		assert.Equal(t, want[0], filepath.Ext(document))
		assert.Contains(t, readFile(t, document), want[1])
	}
	assert.Equal(t, "A short letter", strings.TrimSpace(s.ok("try", "Text", unc+"letter.tif")))

	s.WriteFile("scans/list.tif", s.share+"/letter.tif\n")
	s.refused("Text", unc+"list.tif", "the file holds text/plain")
	s.refused("Ocr", ocrData(unc+"letter.tif", unc+"out", "Docx"), `The field renderer (/OcrData/DocumentFormat) is "Docx"`)
}

func TestImageMagickRecipe(t *testing.T) {
	t.Parallel()
	withFolder := regexp.MustCompile(`(?m)^#(folders:\n)#(.*)\.\./scans,`).ReplaceAllString(recipe(t, "imagemagick"), "$1${2}inbox, input_delay: 0, poll: 20ms,")
	s := newSite(t, withFolder)
	picture := filepath.Join(s.share, "100%d [1].jpg")
	tool(t, "convert", "-define", "filename:literal=true", "-size", "1280x960", "plasma:", picture)
	assertSize := func(path, format string, width int) {
		config, found, err := image.DecodeConfig(strings.NewReader(readFile(t, path)))
		require.NoError(t, err)
		assert.Equal(t, []any{format, width}, []any{found, config.Width})
	}

	result := fromJSON[map[string]string](t, s.ok("try", "Thumbnail", `{"file": "//files/scans/100%d [1].jpg", "to": "\\\\files\\scans\\out", "size": "large", "format": "png"}`))
	assertSize(s.local(result["to"]), "png", 640)
	s.WriteFile("scans/cut.jpg", readFile(t, picture)[:9000])
	s.refused("Thumbnail", `{"file": "//files/scans/cut.jpg", "to": "//files/scans/out"}`, "Premature end of JPEG file")

	s.WriteFile("inbox/holiday.jpg", readFile(t, picture))
	s.Start()
	var done []string
	testbed.Until(t, "the picture and its thumbnail are put away", func() bool {
		done, _ = filepath.Glob(s.Dir + "/inbox/done/holiday*.jpg")
		return len(done) == 2
	})
	assertSize(done[0], "jpeg", 1280)
	assertSize(done[1], "jpeg", 160)
}

func TestTheREADMEsFirstJobWorks(t *testing.T) {
	t.Parallel()
	testbed.Program(t, "ocrmypdf")
	found := regexp.MustCompile("(?s)```yaml\n(.*?)```.*?jobgate try Ocr '(.*?)'").FindStringSubmatch(readFile(t, testbed.Source(t, "README.md")))
	s := newSite(t, strings.Replace(found[1], "examples/scans", "scans", 1))
	require.NoError(t, os.Rename(s.share+"/in/a b.tif", s.share+"/sample.tif"))
	assert.Contains(t, tool(t, "pdftotext", s.result(s.ok("try", "Ocr", found[2])), "-"), "This is the last page.")
}
