package lua

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	gopher "github.com/yuin/gopher-lua"
)

func TestAScriptReadsEachArgumentAsItWasPassed(t *testing.T) {
	script := Link(`--each file: path text, tags text...
--args: name text, count number, big digits   a comment, with a comma
--   yes flag, no flag, empty optional, absent optional
--   first file, files file..., none file..., last text
local file = args.first
local seen = { args.name, args.count + 1, args.big, tostring(args.yes), tostring(args.no), args.empty, type(args.absent), file.path }
for file in args.files do
  seen[#seen + 1] = file.path .. '=' .. table.concat({ unpack(file.tags) }, '+')
  for tag in file.tags do seen[#seen + 1] = tag end
end
for file in args.none do error('no file') end
return table.concat(seen, ' ') .. ' args.name ' .. args.last
`)
	argv, err := script.Bind("name", "n", "count", 41, "big", int64(1<<60), "yes", true, "no", false, "empty", new(""), "absent", (*string)(nil),
		"first", []any{"path", "a", "tags", []string{"unread"}},
		"files", []any{"path", "b", "tags", []string{"x", "y"}, "path", "c", "tags", []string(nil), "path", "d", "tags", []any{7}},
		"none", []any(nil), "last", "z")
	require.NoError(t, err)

	state := gopher.NewState()
	defer state.Close()
	table := state.NewTable()
	for _, value := range argv {
		if flag, ok := value.(bool); ok {
			value = map[bool]int{true: 1}[flag] // as go-redis sends it
		}
		table.Append(gopher.LString(fmt.Sprint(value)))
	}
	state.SetGlobal("ARGV", table)
	require.NoError(t, state.DoString(script.Text))
	assert.Equal(t, "n 42 1152921504606846976 true false  nil a b=x+y x y c= d=7 7 args.name z", state.ToString(-1))
}

func TestAScriptThatDisagreesWithItsLegendDoesNotLink(t *testing.T) {
	for _, source := range []string{
		"--args: id text\nreturn args.other",
		"--args: id\nreturn 1",
		"--args: id txet\nreturn args.id",
		"--args: id text\nfor part in args.id do end",
		"--args: files file...\n--each file: id text\nfor other in args.files do end",
	} {
		assert.Panics(t, func() { Link(source) }, source)
	}
}

func TestEveryScriptReadsAllItsArgumentsByName(t *testing.T) {
	for name, source := range scripts(t) {
		sources := ""
		included := map[string]bool{}
		withIncludes(source, included, legend{})
		for lib := range included {
			sources += read("lib/" + lib)
		}
		sources += source
		assert.NotContains(t, sources, "ARGV", name)
		for group, parameters := range Link(source).legend {
			for _, p := range parameters {
				assert.Regexp(t, `\b`+group+`\.`+p.name+`\b`, sources, name)
			}
		}
	}
}

func TestEveryScriptRefusesAWrongMissingOrMisplacedArgument(t *testing.T) {
	for name, source := range scripts(t) {
		script := Link(source)
		right, wrong := examples(script.legend, "args")
		_, err := script.Bind(right...)
		require.NoError(t, err, name)
		for _, named := range wrong {
			_, err := script.Bind(named...)
			assert.Error(t, err, "%s with %v", name, named)
		}
	}
}

// examples returns a group's arguments, and copies with one mistake each.
func examples(l legend, group string) (right []any, wrong [][]any) {
	values := map[string]any{"text": "", "number": 0, "digits": 0, "flag": false, "optional": new("")}
	var wrongValues [][]any
	for _, p := range l[group] {
		value, others := values[p.kind], []any{nil, false}
		switch {
		case l[p.kind] != nil:
			inner, mistakes := examples(l, p.kind)
			value = inner
			for _, mistake := range mistakes {
				others = append(others, mistake)
			}
		case p.isList:
			value, others = []string{""}, []any{""}
		case p.kind == "flag":
			others = []any{"1", 1}
		}
		right, wrongValues = append(right, p.name, value), append(wrongValues, others)
	}
	with := func(from, to int, others ...any) {
		wrong = append(wrong, slices.Concat(right[:from], others, right[to:]))
	}
	with(len(right), len(right), "extra", "")
	for at := 0; at < len(right); at += 2 {
		with(at, at+1, "misspelt")
		for _, value := range wrongValues[at/2] {
			with(at+1, at+2, value)
		}
		if at > 0 {
			with(at, at+2)
			with(at-2, at+2, right[at], right[at+1], right[at-2], right[at-1])
		}
	}
	return right, wrong
}
