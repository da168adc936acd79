package lua

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A script declares its arguments in a legend, after those of its includes:
//
//	--args: folder text, lease_ms digits
//	--   files file...     whatever follows two spaces is a comment
//	--each file: id text, stamp optional
//
// It reads them as args.folder, or as file.id inside "for file in args.files do". The linker
// turns those into reads of ARGV, so the names cost Redis nothing. The types are:
//
//	text       a string or []byte
//	number     an integer
//	digits     a number that stays text, as Redis's commands take it
//	flag       a bool
//	optional   a *string, which is text or nil
//	text...    a []string or []any, for a loop or for unpack()
//	file       a []any of the names and values that an earlier "--each file" declares
//	file...    a []any of those of any number of files
type legend map[string][]parameter

type parameter struct {
	name, kind string
	isList     bool
	width      int // in positions
}

var (
	declarations = regexp.MustCompile(`\n--(?:each )?(\w+):(.*(?:\n--   .*)*)`)
	declaration  = regexp.MustCompile(`^(\w+) (\w+)(\.\.\.)?$`)
	// uses takes comments and strings whole, to leave them alone.
	uses = regexp.MustCompile(`--.*|'[^'\n]*'|(?:for (\w+) in )?(\w+)\.(\w+)( do\b)?`)
)

// resolve adds a file's declarations to the legend, and returns the file with positions for names.
func (l legend) resolve(source string) string {
	for _, block := range declarations.FindAllStringSubmatch("\n"+source, -1) {
		for line := range strings.SplitSeq(block[2], "\n--  ") {
			code, _, _ := strings.Cut(strings.TrimPrefix(line, " "), "  ")
			for declared := range strings.FieldsFuncSeq(code, func(r rune) bool { return r == ',' || r == '\n' }) {
				parts := declaration.FindStringSubmatch(strings.TrimSpace(declared))
				if parts == nil {
					panic("a script's legend has no name and type in: " + line)
				}
				l[block[1]] = append(l[block[1]], l.parameter(parts[1], parts[2], parts[3] != ""))
			}
		}
	}
	// Few lines need the pattern, which is slow, and a run's first renewal may be waiting.
	groups, lines := slices.Collect(maps.Keys(l)), strings.SplitAfter(source, "\n")
	for i, line := range lines {
		if slices.ContainsFunc(groups, func(group string) bool { return strings.Contains(line, group+".") }) {
			lines[i] = uses.ReplaceAllStringFunc(line, l.replace)
		}
	}
	return strings.Join(lines, "")
}

func (l legend) replace(use string) string {
	parts := uses.FindStringSubmatch(use)
	variable, group, name, do := parts[1], parts[2], parts[3], parts[4]
	if l[group] == nil {
		return use
	}
	return l.read(group, name, variable, do)
}

// read returns the Lua for an argument, or for the head of a loop if there is a variable.
// The variable of a group holds the position at which that group starts.
func (l legend) read(group, name, variable, do string) string {
	index := slices.IndexFunc(l[group], func(p parameter) bool { return p.name == name })
	if index < 0 {
		panic("a script's legend lacks " + group + "." + name)
	}
	p, start := l[group][index], group
	if group == "args" {
		start = "1"
	}
	offset := width(l[group][:index])
	position := fmt.Sprintf("%s + %d", start, offset)
	first, second := "ARGV["+position+"]", fmt.Sprintf("ARGV[%s + %d]", start, offset+1)
	bounds := first + " + 0, " + second + " + 0" // which is cheaper than tonumber()
	switch {
	case p.isList && variable == p.kind:
		return fmt.Sprintf("for %s = %s, %d do", variable, bounds, width(l[p.kind]))
	case p.isList && p.kind == "text" && variable != "":
		return fmt.Sprintf("for %[1]s = %[2]s do local %[1]s = ARGV[%[1]s]", variable, bounds)
	case p.isList && p.kind == "text":
		return "ARGV, " + bounds
	case p.isList || variable != "":
		panic("a script misuses " + group + "." + name)
	case p.kind == "text" || p.kind == "digits":
		return first + do
	case p.kind == "number":
		return "(" + first + " + 0)" + do
	case p.kind == "flag":
		return "(" + first + " == '1')" + do
	case p.kind == "optional":
		return "(" + first + " == '1' and " + second + " or nil)" + do
	}
	return "(" + position + ")"
}

// parameter works out the width. An optional takes a flag and its text, so that nobody has to
// copy the text. A list takes the first and last position of its items, which come further on.
func (l legend) parameter(name, kind string, isList bool) parameter {
	if isList || kind == "optional" {
		return parameter{name, kind, isList, 2}
	}
	if l[kind] == nil && !slices.Contains([]string{"text", "number", "digits", "flag"}, kind) {
		panic("a script's legend has the unknown type " + kind)
	}
	return parameter{name, kind, isList, max(width(l[kind]), 1)}
}

func width(group []parameter) (positions int) {
	for _, p := range group {
		positions += p.width
	}
	return positions
}

// Bind takes names and values in turn, in the order of the legend, and returns the script's ARGV.
func (s Linked) Bind(named ...any) ([]any, error) {
	group := s.legend["args"]
	return s.legend.bind(make([]any, width(group), width(group)+16), 0, group, named)
}

// bind fills in one group from a position on, and appends the items of its lists.
func (l legend) bind(argv []any, at int, group []parameter, named []any) (_ []any, err error) {
	for _, p := range group {
		if len(named) < 2 || named[0] != p.name {
			return nil, fmt.Errorf("the argument %s is missing or out of place", p.name)
		}
		if argv, err = l.bindValue(argv, at, p, named[1]); err != nil {
			return nil, fmt.Errorf("%s: %w", p.name, err)
		}
		at, named = at+p.width, named[2:]
	}
	if len(named) > 0 {
		return nil, fmt.Errorf("the argument %.40v is one too many", named[0])
	}
	return argv, nil
}

func (l legend) bindValue(argv []any, at int, p parameter, value any) (_ []any, err error) {
	fits := false
	argv[at] = value
	switch value := value.(type) {
	case string, []byte:
		fits = p.kind == "text" && !p.isList
	case int, int32, int64, float64:
		fits = p.kind == "number" || p.kind == "digits"
	case bool:
		fits = p.kind == "flag"
	case *string:
		if fits = p.kind == "optional"; fits {
			if argv[at], argv[at+1] = value != nil, ""; value != nil {
				argv[at+1] = *value
			}
		}
	case []string:
		if fits = p.kind == "text" && p.isList; fits {
			argv[at], argv[at+1] = len(argv)+1, len(argv)+len(value)
			for _, item := range value {
				argv = append(argv, item)
			}
		}
	case []any:
		switch group := l[p.kind]; {
		case group != nil && p.isList:
			return l.bindGroups(argv, at, group, value)
		case group != nil:
			return l.bind(argv, at, group, value)
		case p.isList:
			argv[at], argv[at+1] = len(argv)+1, len(argv)+len(value)
			return append(argv, value...), nil
		}
	}
	if !fits {
		return nil, fmt.Errorf("%T is the wrong type for %s", value, p.kind)
	}
	return argv, nil
}

func (l legend) bindGroups(argv []any, at int, group []parameter, named []any) (_ []any, err error) {
	next, step, each := len(argv), width(group), 2*len(group)
	argv = append(argv, make([]any, (len(named)+each-1)/each*step)...)
	argv[at], argv[at+1] = next+1, len(argv)
	for one := range slices.Chunk(named, each) {
		if argv, err = l.bind(argv, next, group, one); err != nil {
			return nil, err
		}
		next += step
	}
	return argv, nil
}
