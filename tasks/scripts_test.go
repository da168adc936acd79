package tasks

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/parse"
)

func TestListedScriptsExist(t *testing.T) {
	for _, name := range slices.Concat(passingScripts, addingScripts, []string{"claim", "finish"}) {
		assert.FileExists(t, "lua/"+name+".lua")
	}
}

// A function that the linker has dropped would fail only on the path that calls it.
func TestScriptsUseOnlyWhatTheyDefine(t *testing.T) {
	given := strings.Fields("ARGV redis string table math type tonumber tostring pairs ipairs unpack next select")
	files, err := luaFiles.ReadDir("lua")
	require.NoError(t, err)
	for _, file := range files {
		if name, isScript := strings.CutSuffix(file.Name(), ".lua"); isScript {
			assert.Subset(t, given, globalsOf(t, link(name)), name)
		}
	}
	assert.ElementsMatch(t, []string{"a", "b"}, globalsOf(t, "local function f() a = b end"))
}

func globalsOf(t *testing.T, source string) (names []string) {
	chunk, err := parse.Parse(strings.NewReader(source), "script")
	require.NoError(t, err)
	main, err := lua.Compile(chunk, "script")
	require.NoError(t, err)
	for functions := []*lua.FunctionProto{main}; len(functions) > 0; {
		f := functions[0]
		functions = append(functions[1:], f.FunctionPrototypes...)
		for _, instruction := range f.Code {
			if op := int(instruction >> 26); op == lua.OP_GETGLOBAL || op == lua.OP_SETGLOBAL {
				names = append(names, f.Constants[instruction&(1<<18-1)].String())
			}
		}
	}
	return names
}

func TestAScriptMakesOnlyTheFunctionsThatItUsuallyCalls(t *testing.T) {
	claim := link("claim")
	assert.NotContains(t, claim, "function write_history(")
	before, inside, _ := strings.Cut(claim, "local function mend(...)")
	assert.NotContains(t, before, "function reconcile_archived(")
	assert.Contains(t, inside, "function reconcile_archived(")
}
