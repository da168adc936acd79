package settings

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// table returns the cells of the rows under a heading, by their first cell.
func table(page, heading string) map[string][]string {
	_, text, _ := strings.Cut(page, "# "+heading+"\n")
	text, _, _ = strings.Cut(text, "\n#")
	rows := map[string][]string{}
	for line := range strings.Lines(text) {
		if cells := strings.Split(line, " | "); strings.HasPrefix(line, "| `") {
			rows[strings.Trim(cells[0], "| `")] = cells[1:]
		}
	}
	return rows
}

func TestThePageListsEverySettingWithItsDefault(t *testing.T) {
	page := read(t, "../docs/configuration.md")
	config := Default()
	config.Workerd.Name = "" // described in words
	for heading, part := range map[string]struct {
		syntax
		defaults any
	}{
		"Keys":      {yamlSyntax, config},
		"Handlers":  {yamlSyntax, new(defaults[Handler]())},
		"Fields":    {yamlSyntax, new(defaults[JobField]())},
		"Paths":     {yamlSyntax, new(defaults[PathMapping]())},
		"Schedules": {yamlSyntax, new(defaults[Schedule]())},
		"Folders":   {yamlSyntax, new(defaults[Folder]())},
		"Worker":    {xmlSyntax, new(defaults[Machine]())},
		"JobType":   {xmlSyntax, new(defaults[JobType]())},
	} {
		rows := table(page, heading)
		for _, f := range part.fields(reflect.ValueOf(part.defaults).Elem(), "") {
			cells := rows[f.name]
			require.NotEmpty(t, cells, "%s is missing under %s", f.name, heading)
			delete(rows, f.name)
			if part.syntax == xmlSyntax {
				assert.Equal(t, "`"+f.tag.Get("key")+"`", cells[0])
				cells = cells[1:]
			}
			// A default in words stands for the zero value.
			documented := field{f.name, f.tag, reflect.New(f.value.Type()).Elem()}
			if text, isValue := strings.CutPrefix(cells[0], "`"); isValue {
				require.NoError(t, binder{}.set(documented, &node{shape: single, text: strings.TrimSuffix(text, "`")}))
			}
			assert.Equal(t, f.value.Interface(), documented.value.Interface(), "the default of %s", f.name)
			assert.Equal(t, f.tag.Get("is") == "required", cells[0] == "required", f.name)
		}
		assert.Empty(t, rows, "rows under %s that are no settings", heading)
	}
}

func TestTheExamplesOnThePageLoad(t *testing.T) {
	for _, name := range []string{"REDIS_PASSWORD", "ADMIN_TOKEN", "SCAN_PASSWORD"} {
		t.Setenv(name, "0123456789abcdef")
	}
	var workers []*Workers
	for _, block := range regexp.MustCompile("(?s)```(yaml|xml)\n(.*?)```").FindAllStringSubmatch(read(t, "../docs/configuration.md"), -1) {
		load := map[string]func(*testing.T, string) (*Config, error){"yaml": loadText, "xml": loadXML}[block[1]]
		config, err := load(t, block[2])
		require.NoError(t, err)
		if config.Workers != nil {
			workers = append(workers, config.Workers)
		}
	}
	require.Len(t, workers, 2)
	assert.Equal(t, workers[0], workers[1], "the page says that the two forms say the same")
}

func TestTheRootConfigWorksAsItStands(t *testing.T) {
	root, err := filepath.Abs("..")
	require.NoError(t, err)
	want := Default()
	want.File, want.DataDir = filepath.Join(root, "config.yaml"), filepath.Join(root, "data")
	want.Workerd.Handlers = []Handler{{Type: "Echo", Command: []string{"cat"}, Dir: root}}
	config, err := Load("../config.yaml")
	require.NoError(t, err)
	assert.Equal(t, want, config)
}

// In the root config, a # with no blank after it hides a setting.
func TestTheRootConfigWorksWithItsExamplesSwitchedOn(t *testing.T) {
	text := regexp.MustCompile(`(?m)^( *)#(\S|  )`).ReplaceAllString(read(t, "../config.yaml"), "$1$2")
	config := mustLoad(t, strings.Replace(text, "\nworkers_file:", "\n#", 1))
	assert.Len(t, config.Workerd.Handlers, 2)
	assert.Equal(t, []string{"Echo", "Ocr"}, config.Workers.TypeNames())
}

func TestTheExampleWorkersFileLoads(t *testing.T) {
	t.Setenv("JOBGATE_WORKERS_FILE", "examples/Workers.xml")
	config, err := Load("../config.yaml")
	require.NoError(t, err)
	assert.Equal(t, []string{"Ocr", "Convert", "Echo"}, config.Workers.TypeNames())
}
