package settings

import (
	"encoding/json"
	"encoding/xml"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func folderWith(keys string) string { return "folders: [{path: in, type: Ocr, " + keys + "}]" }

func TestFolderExtensionsAreReadAsPeopleTypeThem(t *testing.T) {
	for _, written := range []string{`[.pdf, .tar.gz]`, `[PDF, tar.GZ]`, `["*.pdf", "*.tar.gz"]`, `".pdf, .tar.gz"`, `"*.pdf;*.tar.gz"`} {
		folder := mustLoad(t, folderWith("extensions: "+written)).Folders[0]
		assert.Equal(t, []string{".pdf", ".tar.gz"}, folder.Extensions, written)
		assert.Equal(t, filepath.Join(folder.Path, "errors"), folder.Errors)
		assert.Equal(t, filepath.Join(folder.Path, "done"), folder.ArchivePath())
	}
}

func TestFolderMistakesNameTheirCause(t *testing.T) {
	for keys, cause := range map[string]string{
		`extensions: ["scan*.pdf"]`:               `"scan*.pdf" is no extension`,
		`extensions: ["*.*"]`:                     "leave the key out",
		`archive: kept, delete_originals: true`:   "contradict each other",
		`errors: done`:                            "set archive",
		`archive: ./in/`:                          "cannot be the polled folder",
		`archive: in/errors`:                      "the same folder",
		`stdin: "<a>{path}</a>"`:                  "the same for every file",
		`stdin: "{{file}}"`:                       "{{file}} is unknown",
		`stdin: "<a>{{path}}</b>"`:                "starts like XML",
		`stdin: "<a><![CDATA[{{path}}]]></a>"`:    "cannot be in CDATA",
		`stdin: '{"file": {{path}}, "pages": 1}'`: "goes inside quotes",
	} {
		_, err := loadText(t, folderWith(keys))
		assert.ErrorContains(t, err, cause, keys)
	}
}

func TestFolderTemplatesKeepNamesAsText(t *testing.T) {
	const stem = `R&D "<1>" it's {{name}}` + "\n"
	const local, relative = `C:\data\` + stem + ".pdf", "a/b/" + stem + ".pdf"
	fill := func(keys string) []byte {
		return []byte(mustLoad(t, folderWith(keys)).Folders[0].StdinFor(local, relative))
	}
	type parts struct {
		Path                string `xml:"path,attr"`
		Relative, Dir, Stem string
	}
	var fromXML, fromJSON parts
	require.NoError(t, xml.Unmarshal(fill(`stdin: "<F path='{{path}}'><Relative>{{relative}}</Relative><Dir>{{dir}}</Dir><Stem>{{ stem }}</Stem></F>"`), &fromXML))
	require.NoError(t, json.Unmarshal(fill(`stdin: '{"path":"{{path}}","relative":"{{relative}}","dir":"{{dir}}","stem":"{{stem}}"}'`), &fromJSON))
	want := parts{local, relative, "a/b", stem}
	assert.Equal(t, []parts{want, want}, []parts{fromXML, fromJSON})
	assert.Equal(t, `C:\data\R&D "<1>" it's {{name}}_.pdf`, string(fill("")))
	assert.Equal(t, "R&D \"<1>\" it's {{name}}_.pdf\na/b", string(fill(`stdin: "{{name}}\n{{dir}}"`)))
}
