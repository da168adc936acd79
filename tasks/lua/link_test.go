package lua

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	gopher "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/parse"
)

// scripts returns the source of each script in package tasks and those under it, by path.
func scripts(t *testing.T) map[string]string {
	sources := map[string]string{}
	for _, pattern := range []string{"../*.lua", "../*/*.lua", "../internal/*/*.lua"} {
		paths, err := filepath.Glob(pattern)
		require.NoError(t, err)
		require.NotEmpty(t, paths)
		for _, path := range paths {
			source, err := os.ReadFile(path)
			require.NoError(t, err)
			sources[filepath.ToSlash(path)] = string(source)
		}
	}
	return sources
}

// A function that the linker has dropped would fail only on the path that calls it.
func TestScriptsUseOnlyWhatTheyDefine(t *testing.T) {
	given := strings.Fields("ARGV redis string table math type tonumber tostring pairs ipairs unpack next select pcall error")
	for name, source := range scripts(t) {
		assert.Subset(t, given, globalsOf(t, Link(source).Text), name)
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
	claim := Link(scripts(t)["../runs/claim.lua"]).Text
	assert.NotContains(t, claim, "function write_history(")
	before, inside, _ := strings.Cut(claim, "local function repair(...)")
	assert.NotContains(t, before, "function reconcile_archived(")
	assert.Contains(t, inside, "function reconcile_archived(")
}

// A helper that has moved would take the later of two.
func TestNoScriptHasATopLevelNameTwice(t *testing.T) {
	declaration := regexp.MustCompile(`(?m)^local (?:function )?(\w+(?:, \w+)*)`)
	for script, source := range scripts(t) {
		seen := map[string]bool{}
		for _, match := range declaration.FindAllStringSubmatch(withIncludes(source, map[string]bool{}, legend{}), -1) {
			for name := range strings.SplitSeq(match[1], ", ") {
				assert.False(t, seen[name], "%s in %s", name, script)
				seen[name] = true
			}
		}
	}
}
