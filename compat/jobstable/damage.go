package jobstable

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf16"
)

// toolLimits names the tools that cut a text, without a word, at so many characters.
var toolLimits = map[int]string{256: "sqlcmd", 4000: "Invoke-Sqlcmd", 8000: "sqlcmd", 8192: "SSMS", 32767: "Excel", 43679: "SSMS", 65535: "SSMS"}

// wholeText refuses a text that ends just at a tool's limit, unless the file has had a longer one.
func (w *row) wholeText(c column) *string {
	text := w.text(c)
	if text == nil || len(*text) <= w.longest || w.options.Uncut {
		return text
	}
	length := 0
	for _, r := range *text {
		length += utf16.RuneLen(r)
	}
	// Quotes and no header come from bcp with the guide's view, or else from SSMS.
	maybeBCP := w.cells[c].quoted && w.split.header == ""
	if tool := toolLimits[length]; tool != "" && length > w.longest && (tool == "SSMS" || !maybeBCP) {
		w.refuse(c, fmt.Errorf("it has %d characters, where %s cuts texts; %s, or give --uncut if it is whole", length, tool, useQuery))
	} else {
		w.longest = max(w.longest, length)
	}
	return text
}

var (
	// A question mark belongs in an address and before a query's key.
	urlOrQuery = regexp.MustCompile(`://[^\s"<]*|\?[\w.-]+=`)
	// It does not belong within a word or a file's name, at the start of one, or in a run.
	lostLetter = regexp.MustCompile(`(?i)[a-z]\?(?:[a-z_\\]|\.\w)|(?:^|[\s\\/>])\?[a-z]|(?:^|[^a-z?])\?\?|\?\?[a-z.]`)
)

// checkLostLetters refuses a row in which a tool seems to have written ? for the letters
// beyond ASCII. One such letter in the file shows that it has not.
func (w *row) checkLostLetters() {
	for _, cell := range w.cells {
		w.options.KnownEncoding = w.options.KnownEncoding || strings.ContainsFunc(cell.text, func(r rune) bool { return r > unicode.MaxASCII })
	}
	for c, cell := range w.cells {
		if !w.options.KnownEncoding && hasOwnQuestionMark(cell.text) && lostLetter.MatchString(urlOrQuery.ReplaceAllString(cell.text, " ")) {
			w.refuse(column(c), errors.New("the file seems to be saved as ASCII, with ? for other letters; "+
				"save it again, as with Export-Csv -Encoding UTF8, or give --encoding utf-8 if the text is right"))
		}
	}
}

// hasOwnQuestionMark keeps the patterns off most rows, whose only question marks are those of an XML declaration.
func hasOwnQuestionMark(text string) bool {
	return strings.Count(text, "?") > strings.Count(text, "<?")+strings.Count(text, `"?>`)
}
