package remote

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/runs"
)

func TestUnreadFollowsOutputPastItsLimit(t *testing.T) {
	// The whole output is the alphabet.
	cut := "abcd" + runs.MessageGap(18) + "wxyz"
	for offset, want := range map[int]string{
		0: cut, 2: cut[2:], 10: runs.MessageGap(12) + "wxyz", 22: "wxyz", 25: "z", 26: "", 30: "",
	} {
		fresh, total := unread(cut, offset)
		assert.Equal(t, []any{want, 26}, []any{fresh, total}, "from %d", offset)
	}
	fresh, total := unread("abc", 1)
	assert.Equal(t, []any{"bc", 3}, []any{fresh, total})
}

func TestJobLinesNameTheirMistake(t *testing.T) {
	for text, cause := range map[string]string{
		"{}\n\nnull":                       "line 3: .*expected a JSON object",
		"[{}]":                             "line 1: .*expected a JSON object",
		"{\n}":                             "line 1: .*each line is one object",
		"{} {}":                            "line 1: .*more text follows",
		`{"metadata":{}}`:                  `"metadata" must be a string`,
		`{"metdata":"x"}`:                  `unknown key "metdata"`,
		`{"$ref":"1"}`:                     `unknown key ".ref"`,
		`{"metadata":"x","Metadata":null}`: "duplicate",
		`{"metadata":"a","metadata":"b"}`:  "duplicate",
		`{"metadata":"\ud800"}`:            "surrogate",
		"{}\n{}\n{}\nrest":                 "more than 2 jobs in a batch",
	} {
		_, err := parseJobLines(text, tasks.NewJob{}, 2)
		assert.Regexp(t, cause, err)
	}
}
