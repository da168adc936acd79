package tasks

import (
	"embed"
	"regexp"
	"slices"
	"strings"
)

//go:embed lua
var luaFiles embed.FS

// withIncludes returns a Lua file behind the files of lua/lib that its first
// line names, since Redis has no require.
func withIncludes(path string, included map[string]bool) string {
	source, err := luaFiles.ReadFile(path)
	if err != nil {
		panic(err)
	}
	var whole strings.Builder
	firstLine, _, _ := strings.Cut(string(source), "\n")
	if names, ok := strings.CutPrefix(firstLine, "--include "); ok {
		for name := range strings.FieldsSeq(names) {
			if !included[name] {
				included[name] = true
				whole.WriteString(withIncludes("lua/lib/"+name+".lua", included))
			}
		}
	}
	whole.Write(source)
	return whole.String()
}

// link returns a script with no more functions than it needs, since each call of a script
// makes them all anew. Those that only serve a function marked --seldom move into it.
func link(name string) string {
	pieces := splitLua(withIncludes("lua/"+name+".lua", map[string]bool{}))
	kept := needed(pieces, func(p luaPiece) bool { return !p.seldom })
	var script strings.Builder
	for i, p := range pieces {
		switch {
		case kept[i] && p.seldom:
			script.WriteString(withOwnHelpers(pieces[:i+1], kept))
		case kept[i]:
			script.WriteString(p.text)
		}
	}
	return script.String()
}

// withOwnHelpers wraps the last piece together with what it needs of the functions that were not kept.
func withOwnHelpers(pieces []luaPiece, kept []bool) string {
	var inner []luaPiece
	for i, p := range pieces {
		if !kept[i] || i == len(pieces)-1 {
			inner = append(inner, p)
		}
	}
	name := pieces[len(pieces)-1].function
	inner = append(inner, luaPiece{text: "return " + name + "(...)\n"})
	var wrapper strings.Builder
	for i, isNeeded := range needed(inner, func(luaPiece) bool { return true }) {
		if isNeeded {
			wrapper.WriteString(inner[i].text)
		}
	}
	return "local function " + name + "(...)\n" + wrapper.String() + "end\n"
}

// luaPiece is a top-level function, or a line of anything else.
type luaPiece struct {
	text, function string
	seldom         bool
}

func splitLua(source string) (pieces []luaPiece) {
	inFunction, seldom := false, false
	for line := range strings.Lines(source) {
		code := strings.TrimRight(line, "\r\n")
		switch heading, isHeading := strings.CutPrefix(code, "local function "); {
		case code == "--seldom":
			seldom = true
		case inFunction:
			pieces[len(pieces)-1].text += line
			inFunction = code != "end"
		case isHeading:
			name, _, _ := strings.Cut(heading, "(")
			pieces = append(pieces, luaPiece{text: line, function: name, seldom: seldom})
			inFunction, seldom = !slices.Contains(strings.Fields(code), "end"), false
		case code != "" && !strings.HasPrefix(code, "--"):
			pieces = append(pieces, luaPiece{text: line})
		}
	}
	return pieces
}

// luaWords takes comments, strings and fields whole, so that none passes for a function's name.
var luaWords = regexp.MustCompile(`--.*|'[^'\n]*'|\.\.|\.?\w+`)

// needed marks what is no function, and each function that a needed piece names if that is to be followed.
func needed(pieces []luaPiece, follow func(luaPiece) bool) []bool {
	marks, named := make([]bool, len(pieces)), map[string]bool{"": true}
	for i, p := range slices.Backward(pieces) {
		if marks[i] = named[p.function]; marks[i] && follow(p) {
			for _, word := range luaWords.FindAllString(p.text, -1) {
				named[word] = true
			}
		}
	}
	return marks
}
