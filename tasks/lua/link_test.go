package lua

import (
	"io/fs"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	gopher "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/parse"
)

func scriptNames(t *testing.T) []string {
	names, err := fs.Glob(files, "*.lua")
	require.NoError(t, err)
	require.NotEmpty(t, names)
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, ".lua")
	}
	return names
}

// A function that the linker has dropped would fail only on the path that calls it.
func TestScriptsUseOnlyWhatTheyDefine(t *testing.T) {
	given := strings.Fields("ARGV redis string table math type tonumber tostring pairs ipairs unpack next select pcall error")
	for _, name := range scriptNames(t) {
		assert.Subset(t, given, globalsOf(t, Script(name).Text), name)
	}
	assert.ElementsMatch(t, []string{"a", "b"}, globalsOf(t, "local function f() a = b end"))
}

func globalsOf(t *testing.T, source string) (names []string) {
	chunk, err := parse.Parse(strings.NewReader(source), "script")
	require.NoError(t, err)
	main, err := gopher.Compile(chunk, "script")
	require.NoError(t, err)
	for functions := []*gopher.FunctionProto{main}; len(functions) > 0; {
		f := functions[0]
		functions = append(functions[1:], f.FunctionPrototypes...)
		for _, instruction := range f.Code {
			if op := int(instruction >> 26); op == gopher.OP_GETGLOBAL || op == gopher.OP_SETGLOBAL {
				names = append(names, f.Constants[instruction&(1<<18-1)].String())
			}
		}
	}
	return names
}

func TestAScriptMakesOnlyTheFunctionsThatItUsuallyCalls(t *testing.T) {
	claim := Script("claim").Text
	assert.NotContains(t, claim, "function write_history(")
	before, inside, _ := strings.Cut(claim, "local function repair(...)")
	assert.NotContains(t, before, "function reconcile_archived(")
	assert.Contains(t, inside, "function reconcile_archived(")
}

// A helper that has moved would take the later of two.
func TestNoScriptHasATopLevelNameTwice(t *testing.T) {
	declaration := regexp.MustCompile(`(?m)^local (?:function )?(\w+(?:, \w+)*)`)
	for _, script := range scriptNames(t) {
		seen := map[string]bool{}
		for _, match := range declaration.FindAllStringSubmatch(withIncludes(read(script), map[string]bool{}, legend{}), -1) {
			for name := range strings.SplitSeq(match[1], ", ") {
				assert.False(t, seen[name], "%s in %s", name, script)
				seen[name] = true
			}
		}
	}
}
