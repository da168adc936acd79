package settings

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/jobgate/jobgate/tasks"
)

// Folder makes a job of each file that arrives in a shared folder.
type Folder struct {
	Path string `key:"path" as:"path" is:"required"`
	Type string `key:"type" as:"type_name" is:"required"`
	// Extensions are in lower case, each with its dot. Without any, every file is taken.
	Extensions []string `key:"extensions"`
	Subfolders bool     `key:"subfolders" default:"false"`
	// Limit is the most files that this machine takes from one poll to the next.
	Limit int           `key:"limit" default:"1000" min:"1"`
	Poll  time.Duration `key:"poll" default:"5s" min:"10ms"`
	// InputDelay is how long a file must be seen unchanged. Too short, and a file
	// is taken while its writer pauses, or while an SMB client shows a cached size.
	InputDelay time.Duration `key:"input_delay" default:"30s"`
	// Archive gets the files and results of completed jobs. ArchivePath applies its default.
	Archive string `key:"archive" as:"path"`
	// DeleteOriginals deletes the files of completed jobs, and cannot go with Archive.
	DeleteOriginals bool `key:"delete_originals" default:"false"`
	// Errors gets the files of all other jobs. The default is errors, in Path.
	Errors string `key:"errors" as:"path"`
	// Stdin is the template of what the program reads.
	Stdin string `key:"stdin" default:"{{path}}"`
}

func (f *Folder) check() (err error) {
	f.Errors = cmp.Or(f.Errors, filepath.Join(f.Path, "errors"))
	switch {
	case f.DeleteOriginals && f.Archive != "":
		return errors.New("delete_originals and archive contradict each other: keep one of them")
	case f.Archive == "" && (f.ArchivePath() == f.Path || f.ArchivePath() == f.Errors):
		return fmt.Errorf("the archive would be %s, which has another use here: set archive, or another errors", f.ArchivePath())
	case f.Archive == f.Path || f.Errors == f.Path:
		return errors.New("archive and errors cannot be the polled folder, or each file would be taken again and again")
	case f.Archive == f.Errors:
		return errors.New("archive and errors are the same folder")
	}
	if f.Extensions, err = parseExtensions(f.Extensions); err != nil {
		return err
	}
	if err := f.checkStdin(); err != nil {
		return fmt.Errorf("stdin: %w", err)
	}
	return nil
}

// ArchivePath is where results go, and originals unless they are deleted: by default done, beside Errors.
func (f *Folder) ArchivePath() string {
	return cmp.Or(f.Archive, filepath.Join(filepath.Dir(f.Errors), "done"))
}

// IsDuplicateOf reports whether two entries have the same path and type, which cannot work.
func (f *Folder) IsDuplicateOf(other *Folder) bool {
	return f.Path == other.Path && tasks.Queue(f.Type) == tasks.Queue(other.Type)
}

var (
	extensionWord = regexp.MustCompile(`[^\s\pZ,;|]+`)
	extensionForm = regexp.MustCompile(`^\*?\.?([^*?/\\.][^*?/\\]*)$`)
)

// parseExtensions reads pdf, .PDF and *.pdf alike, also several in one item.
func parseExtensions(written []string) (extensions []string, err error) {
	for _, word := range extensionWord.FindAllString(strings.Join(written, " "), -1) {
		parts := extensionForm.FindStringSubmatch(word)
		if parts == nil {
			return nil, fmt.Errorf(`extensions: "%s" is no extension, such as .pdf; to take every file, leave the key out`, shown(word))
		}
		extensions = append(extensions, "."+strings.ToLower(parts[1]))
	}
	return extensions, nil
}

var placeholder = regexp.MustCompile(`\{\{[^{}]*\}\}`)

func placeholderName(written string) string { return strings.ToLower(strings.Trim(written, "{} .")) }

func placeholderValues(localCopy, relative string) map[string]string {
	name := path.Base(relative)
	return map[string]string{
		"path": localCopy, "relative": relative, "dir": path.Dir(relative),
		"name": name, "stem": strings.TrimSuffix(name, path.Ext(name)),
	}
}

// StdinFor fills in the template for a file, whose relative path has slashes.
func (f *Folder) StdinFor(localCopy, relative string) string {
	values, escape := placeholderValues(localCopy, relative), f.stdinFormat().escape
	return placeholder.ReplaceAllStringFunc(f.Stdin, func(written string) string { return escape(values[placeholderName(written)]) })
}

// stdinFormat is a kind of template.
type stdinFormat struct {
	escape func(name string) string
	check  func(filled string) error
}

func (f *Folder) stdinFormat() stdinFormat {
	switch start := strings.TrimSpace(placeholder.ReplaceAllString(f.Stdin, "x")); {
	case strings.HasPrefix(start, "<"):
		return stdinFormat{escapeXML, checkXMLTemplate}
	case strings.HasPrefix(start, "{"), strings.HasPrefix(start, "["):
		return stdinFormat{escapeJSON, checkJSONTemplate}
	}
	return stdinFormat{lineBreaks.Replace, func(string) error { return nil }}
}

// lineBreaks keeps a name from passing for the next line of a plain template.
var lineBreaks = strings.NewReplacer("\n", "_", "\r", "_")

// sampleName is found again in XML only where its escape is not undone.
const sampleName = "sample&name"

func (f *Folder) checkStdin() error {
	const known = "{{path}}, {{relative}}, {{dir}}, {{name}} or {{stem}}"
	placeholders := placeholder.FindAllString(f.Stdin, -1)
	if len(placeholders) == 0 {
		return errors.New("it would be the same for every file; expected " + known + " in it")
	}
	for _, written := range placeholders {
		if _, ok := placeholderValues("", "")[placeholderName(written)]; !ok {
			return fmt.Errorf("%s is unknown; expected %s", shown(written), known)
		}
	}
	return f.stdinFormat().check(f.StdinFor(sampleName, sampleName+"/"+sampleName))
}

func escapeXML(name string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(name))
	return escaped.String()
}

func checkXMLTemplate(filled string) error {
	decoder := xml.NewDecoder(strings.NewReader(filled))
	decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil }
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("it starts like XML, but: %w", err)
		}
		if text, ok := token.(xml.CharData); ok && strings.Contains(string(text), escapeXML(sampleName)) {
			return errors.New("names are escaped for XML, so a placeholder cannot be in CDATA")
		}
	}
}

func escapeJSON(name string) string {
	quoted, _ := json.Marshal(name)
	return string(quoted[1 : len(quoted)-1])
}

func checkJSONTemplate(filled string) error {
	if err := json.Unmarshal([]byte(filled), new(any)); err != nil {
		return fmt.Errorf(`it starts like JSON, where a placeholder goes inside quotes, as in "{{path}}", but: %w`, err)
	}
	return nil
}
