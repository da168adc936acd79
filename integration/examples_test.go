//go:build unix

package integration

import (
	"fmt"
	"image"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/image/bmp"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/wsdl"
)

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

// serveExamples runs a copy of the examples folder.
func serveExamples(t *testing.T) site {
	t.Helper()
	testbed.Program(t, "tesseract")
	testbed.Build(t, "examples/ocr-job")
	s := newSite(t, readFile(t, testbed.Source(t, "examples/config.yaml")))
	require.NoError(t, os.Symlink(testbed.Source(t, "examples/count-words.sh"), filepath.Join(s.Dir, "count-words.sh")))
	s.Start()
	return s
}

func ocrData(image, document, format string) string {
	return fmt.Sprintf("<OcrData><ImageFileName>%s</ImageFileName><DocumentFileName>%s</DocumentFileName>"+
		"<DocumentFormat>%s</DocumentFormat></OcrData>", image, document, format)
}

func TestOCRExample(t *testing.T) {
	t.Parallel()
	server := serveExamples(t)
	page := string(scan(t, "A short letter"))
	recognise := func(t *testing.T, image, format string) (job jobState, content string) {
		jobs := newClient(t, server.URL)
		job = jobs.awaitStatus(jobs.add("Ocr", ocrData(image, unc+"out", format)), tasks.Completed)
		assert.Equal(t, ocrData(image, resultPath.FindString(job.Metadata), format), job.Metadata)
		return job, readFile(t, server.result(job.Metadata))
	}

	t.Run("writes each format", func(t *testing.T) {
		for _, c := range []struct{ format, extension, content string }{
			{"Text", ".txt", "This is the last page."},
			{"Pdf", ".pdf", "/Count 3"},
			{"Html", ".html", ">progress</span>"},
			{"AltoXml", ".xml", `CONTENT="progress"`},
		} {
			job, content := recognise(t, `in\a b.tif`, c.format)
			assert.Equal(t, c.extension, filepath.Ext(server.result(job.Metadata)))
			assert.Equal(t, "Page 3 of 3", job.Note)
			assert.Contains(t, content, c.content)
		}
	})

	t.Run("reads each kind of single page", func(t *testing.T) {
		for kind, encode := range map[string]func(io.Writer, image.Image) error{
			"png": png.Encode, "bmp": bmp.Encode,
			"jpg": func(w io.Writer, m image.Image) error { return jpeg.Encode(w, m, nil) },
			"gif": func(w io.Writer, m image.Image) error { return gif.Encode(w, m, &gif.Options{Drawer: draw.Src}) },
		} {
			var file strings.Builder
			require.NoError(t, encode(&file, printPage(t, "A short letter")))
			server.WriteFile("scans/letter."+kind, file.String())
			_, content := recognise(t, "letter."+kind, "Text")
			assert.Equal(t, "A short letter\n", content, kind)
		}
	})

	t.Run("takes any name for a file's", func(t *testing.T) {
		for _, name := range []string{"--version", "-", "stdout", server.URL + "/scan.tif"} {
			server.WriteFile("scans/"+name, page)
			_, content := recognise(t, name, "Text")
			assert.Equal(t, "A short letter\n", content)
		}
	})

	t.Run("fails for good and writes nothing", func(t *testing.T) {
		jobs := newClient(t, server.URL)
		server.WriteFile("outside.tif", page)
		server.WriteFile("scans/good.tif", page)
		server.WriteFile("scans/list.tif", "good.tif\n")
		server.WriteFile("scans/damaged.tif", string(withLastPageDamaged(scan(t, "only"))))
		server.WriteFile("scans/half.tif", string(withLastPageDamaged(scan(t, "first", "second"))))
		for metadata, cause := range map[string]string{
			"good.tif":                                `-11: The field scan .* the metadata "good.tif" is not XML`,
			ocrData("good.tif", "bad", "Docx"):        `-11: The field renderer .* is "Docx"`,
			ocrData("../outside.tif", "bad", "Text"):  "-11: The field scan .* outside the folders",
			ocrData("good.tif", "../outside", "Text"): "-11: The field document .* outside the folders",
			ocrData("list.tif", "bad", "Text"):        "3: .*/list.tif: it is no TIFF",
			ocrData("damaged.tif", "bad", "Text"):     "3: .*/damaged.tif: the image is damaged",
			ocrData("half.tif", "bad", "Text"):        "3: .*/half.tif: the image is damaged",
		} {
			job := jobs.awaitStatus(jobs.add("Ocr", metadata), tasks.Failed)
			assert.Regexp(t, "^"+cause, fmt.Sprintf("%d: %s", job.ErrorID, job.Error))
			assert.Equal(t, 1, job.Attempts)
		}
		assertEmpty(t, server.share+"/bad")
	})

	t.Run("tries again for an image that is not there yet", func(t *testing.T) {
		jobs := newClient(t, server.URL)
		id := jobs.add("Ocr", ocrData("late.tif", "", "Text"))
		job := jobs.await(id, "has failed once", func(job jobState) bool { return job.Error != "" })
		assert.Contains(t, job.Error, "late.tif does not exist")
		server.WriteFile("scans/late.tif", page)
		assert.Regexp(t, `<DocumentFileName>\./late_.*\.txt<`, jobs.awaitStatus(id, tasks.Completed).Metadata)
	})

	t.Run("leaves no draft when it is aborted", func(t *testing.T) {
		jobs := newClient(t, server.URL)
		server.WriteFile("scans/long.tif", string(scan(t, slices.Repeat([]string{strings.Repeat("One more page of a story that goes on and on for a long time\n", 12)}, 40)...)))
		id := jobs.add("Ocr", ocrData("long.tif", "aborted", "Text"))
		jobs.await(id, "is under way", func(job jobState) bool { return job.Note != "" })
		jobs.call("AbortJob", wsdl.String("ID", id))
		jobs.awaitStatus(id, tasks.Aborted)
		assertEmpty(t, server.share+"/aborted")
	})
}

func assertEmpty(t *testing.T, folder string) {
	t.Helper()
	files, err := os.ReadDir(folder)
	require.NoError(t, err)
	assert.Empty(t, files)
}

func TestShellExample(t *testing.T) {
	t.Parallel()
	jobs := newClient(t, serveExamples(t).URL)

	counted := jobs.awaitStatus(jobs.add("CountWords", "one two\r\nthree"), tasks.Completed)
	refused := jobs.awaitStatus(jobs.add("CountWords", " "), tasks.Failed)

	assert.Equal(t, []any{"<Words>3</Words>", "Counted in attempt 1"}, []any{counted.Metadata, counted.Note})
	assert.Equal(t, []any{2, "The metadata has no words.", 1}, []any{refused.ErrorID, refused.Error, refused.Attempts})
}
