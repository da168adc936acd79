package settings

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type sample struct {
	Values   map[string]string `key:"values"`
	Fallback *string           `key:"fallback"`
}

func bindSample(text string) (filled sample, err error) {
	root, err := readYAML(text, func(line int) place { return place{"config.yaml", line} })
	if err == nil {
		err = binder{syntax: yamlSyntax}.fill(reflect.ValueOf(&filled).Elem(), root, "")
	}
	return filled, err
}

func TestAMappingKeepsKeysAndValuesAsTyped(t *testing.T) {
	filled, err := bindSample("values: {Pdf: pdf, PDF: 1.10, a.b: null, 007: ''}")
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"Pdf": "pdf", "PDF": "1.10", "a.b": "null", "007": ""}, filled.Values)

	for text, cause := range map[string]string{
		"values:\n  Pdf: a\n  Pdf: b": `line 3: values: "Pdf" is written twice`,
		"values: [Pdf]":               "expected keys with values",
		"values: {Pdf: [a]}":          "values.Pdf: expected one value",
	} {
		_, err := bindSample(text)
		assert.ErrorContains(t, err, cause, text)
	}
}

func TestAnOptionalTextTellsEmptyFromNotWritten(t *testing.T) {
	for text, want := range map[string]*string{"{}": nil, "fallback:": nil, "fallback: ''": new(""), "fallback: pdf": new("pdf")} {
		filled, err := bindSample(text)
		require.NoError(t, err)
		assert.Equal(t, want, filled.Fallback, text)
	}
}
