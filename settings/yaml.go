package settings

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/jobgate/jobgate/text"
)

const backslashHint = `write text with backslashes in single quotes: 'C:\jobs'`

// syntaxHints name the usual mistakes, by the look of the line that the parser refuses. The first that fits counts.
var syntaxHints = []struct{ line, hint string }{
	{`^ *\t`, "indent with spaces, not tabs"},
	{"^ *```", "remove the ``` fence"},
	{`"[^"]*\\`, backslashHint},
	{`(^|[\s\[,])\*(\W|$)`, `write a * in quotes: "*"`},
	{`[\[{].*\$\{`, "inside brackets or braces, put a value with ${NAME} in quotes"},
	{"[-:,\\[] +[@%`*]", "put a value that starts with a sign in quotes"},
	{"", "check the indentation, and put a value with brackets or a colon in quotes"},
}

var (
	// YAML takes a no-break space for a letter, so it would end up in a key or a command's word.
	pastedSpace = regexp.MustCompile(`(?m)^([^#'"\n]*[ :,\[{-])?\x{A0}`)
	// In double quotes, C:\temp has a tab and C:\Programs a paragraph separator.
	escapedDrive = regexp.MustCompile(`(^|=)[A-Za-z]:[\pC\p{Zl}\p{Zp}]\w`)
)

// yamlReader turns YAML into nodes.
type yamlReader struct {
	at   func(line int) place
	done map[*yaml.Node]*node // aliases share one node, so they cannot blow up
}

// readYAML reads the one document in raw. at says where a line of it is.
func readYAML(raw string, at func(line int) place) (*node, error) {
	source, err := text.Decode(raw, "")
	if strings.Contains(source, "\x00") { // UTF-16 without its mark; YAML has no NUL
		err = text.ErrNotUTF8
	}
	if err != nil {
		return nil, at(badLine(source)).errorf("", "%w", err)
	}
	if found := pastedSpace.FindStringIndex(source); found != nil {
		return nil, at(lineAt(source, found[0])).errorf("", "this line has a no-break space (U+00A0); type a plain one")
	}
	decoder := yaml.NewDecoder(strings.NewReader(source))
	reader := yamlReader{at, map[*yaml.Node]*node{}}
	root := &node{place: at(1)}
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return nil, reader.syntaxError(err, strings.Split(source, "\n"))
		}
		switch next, err := reader.convert(document.Content[0]); {
		case err != nil:
			return nil, err
		case root.shape == blank:
			root = next
		case next.shape != blank:
			return nil, next.errorf("", "a second document starts here; remove the --- above it")
		}
	}
}

func (r yamlReader) syntaxError(err error, lines []string) error {
	number, line, message := 0, "", err.Error()
	if located, ok := errors.AsType[*yaml.LoadError](err); ok {
		number, message = located.Mark.Line, located.Message
	}
	if 0 < number && number <= len(lines) {
		line = lines[number-1]
	}
	i := slices.IndexFunc(syntaxHints, func(h struct{ line, hint string }) bool { return regexp.MustCompile(h.line).MatchString(line) })
	return r.at(number).errorf("", "not valid YAML (%s); %s", message, syntaxHints[i].hint)
}

func (r yamlReader) convert(from *yaml.Node) (*node, error) {
	to := &node{place: r.at(from.Line), text: from.Value}
	if from.Style&yaml.DoubleQuotedStyle != 0 && escapedDrive.MatchString(from.Value) {
		return nil, to.errorf("", "%s", backslashHint)
	}
	if from.Tag == "!" || (from.Style&yaml.TaggedStyle != 0 && from.Tag != "!!str") {
		return nil, to.errorf("", "put a value that starts with ! in quotes")
	}
	switch from.Kind {
	case yaml.AliasNode:
		if r.done[from.Alias] == nil {
			return nil, to.errorf("", "*%s refers to itself", from.Value)
		}
		return r.done[from.Alias], nil
	case yaml.SequenceNode:
		to.shape = list
		for _, child := range from.Content {
			item, err := r.convert(child)
			if err != nil {
				return nil, err
			}
			to.items = append(to.items, item)
		}
	case yaml.MappingNode:
		to.shape = section
		if err := r.addEntries(to, from.Content); err != nil {
			return nil, err
		}
	default:
		if from.ShortTag() != "!!null" {
			to.shape = single
		}
	}
	r.done[from] = to
	return to, nil
}

// addEntries adds a mapping's own entries, then those from "<<" that it lacks.
func (r yamlReader) addEntries(to *node, keysAndValues []*yaml.Node) error {
	var bases []*node
	has := map[string]bool{}
	for pair := range slices.Chunk(keysAndValues, 2) {
		key := pair[0]
		value, err := r.convert(pair[1])
		switch {
		case err != nil:
			return err
		case key.Value == "<<" && value.shape == list:
			bases = append(bases, value.items...)
		case key.Value == "<<":
			bases = append(bases, value)
		default:
			has[strings.ToLower(key.Value)] = true
			to.entries = append(to.entries, entry{r.at(key.Line), key.Value, value})
		}
	}
	for _, base := range bases {
		if base.shape != section {
			return base.errorf("", "<< can only merge keys")
		}
		for _, inherited := range base.entries {
			if key := strings.ToLower(inherited.key); !has[key] {
				has[key] = true
				to.entries = append(to.entries, inherited)
			}
		}
	}
	return nil
}
