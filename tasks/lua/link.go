// Package lua holds the functions that the store's scripts share, and puts each script together,
// since Redis has no require.
//
// Every call of a script makes all its functions anew, which can take a third of its
// time. So functions that nothing names are left out, and those that only serve a
// function with the line --seldom above it move into that one. Without that, a lone
// read of a job costs Redis and its client 13% more CPU.
//
// For that, a shared function starts with "local function" and ends with "end", both
// at the margin or on one line; strings take single quotes; and no two top-level
// names in a script are the same. args.go says how a script names its arguments.
package lua

import (
	"embed"
	"regexp"
	"slices"
	"strings"
	"sync"
)

//go:embed lib
var files embed.FS

// Linked is a script that is ready for Redis.
type Linked struct {
	Text   string
	legend legend
}

func read(name string) string {
	source, err := files.ReadFile(name + ".lua")
	if err != nil {
		panic(err)
	}
	return strings.ReplaceAll(string(source), "\r", "")
}

// withIncludes returns a source behind the files of lib that its first line names.
func withIncludes(source string, included map[string]bool, l legend) string {
	var whole strings.Builder
	firstLine, _, _ := strings.Cut(source, "\n")
	if names, ok := strings.CutPrefix(firstLine, "--include "); ok {
		for name := range strings.FieldsSeq(names) {
			if !included[name] {
				included[name] = true
				whole.WriteString(withIncludes(read("lib/"+name), included, l))
			}
		}
	}
	return whole.String() + l.resolve(source)
}

// Link returns a source with what it needs of its includes.
func Link(source string) Linked {
	l := legend{}
	pieces := split(withIncludes(source, map[string]bool{}, l))
	kept := needed(pieces, func(p piece) bool { return !p.seldom })
	var script strings.Builder
	for i, p := range pieces {
		switch {
		case kept[i] && p.seldom:
			script.WriteString(withOwnHelpers(pieces[:i+1], kept))
		case kept[i]:
			script.WriteString(p.text)
		}
	}
	return Linked{script.String(), l}
}

// withOwnHelpers wraps the last piece together with what it needs of the functions that were not kept.
func withOwnHelpers(pieces []piece, kept []bool) string {
	var inner []piece
	for i, p := range pieces {
		if !kept[i] || i == len(pieces)-1 {
			inner = append(inner, p)
		}
	}
	name := pieces[len(pieces)-1].function
	inner = append(inner, piece{text: "return " + name + "(...)\n"})
	var wrapper strings.Builder
	for i, isNeeded := range needed(inner, func(piece) bool { return true }) {
		if isNeeded {
			wrapper.WriteString(inner[i].text)
		}
	}
	return "local function " + name + "(...)\n" + wrapper.String() + "end\n"
}

// piece is a top-level function, or a line of anything else.
type piece struct {
	text, function string
	seldom         bool
}

func split(source string) (pieces []piece) {
	inFunction, seldom := false, false
	for line := range strings.Lines(source) {
		code := strings.TrimSuffix(line, "\n")
		switch heading, isHeading := strings.CutPrefix(code, "local function "); {
		case code == "--seldom":
			seldom = true
		case inFunction:
			pieces[len(pieces)-1].text += line
			inFunction = code != "end"
		case isHeading:
			name, _, _ := strings.Cut(heading, "(")
			pieces = append(pieces, piece{text: line, function: name, seldom: seldom})
			inFunction, seldom = !slices.Contains(strings.Fields(code), "end"), false
		case code != "" && !strings.HasPrefix(code, "--"):
			pieces = append(pieces, piece{text: line})
		}
	}
	return pieces
}

// words takes comments, strings and fields whole, so that none passes for a function's name.
var words = regexp.MustCompile(`--.*|'[^'\n]*'|\.\.|\.?\w+`)

// foundWords keeps the pattern from going over a shared function again for each script.
var foundWords sync.Map

func wordsIn(text string) []string {
	found, isKnown := foundWords.Load(text)
	if !isKnown {
		found = words.FindAllString(text, -1)
		foundWords.Store(text, found)
	}
	return found.([]string)
}

// needed marks what is no function, and each function that a needed piece names if that is to be followed.
func needed(pieces []piece, follow func(piece) bool) []bool {
	marks, named := make([]bool, len(pieces)), map[string]bool{"": true}
	for i, p := range slices.Backward(pieces) {
		if marks[i] = named[p.function]; marks[i] && follow(p) {
			for _, word := range wordsIn(p.text) {
				named[word] = true
			}
		}
	}
	return marks
}
