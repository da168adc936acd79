package settings

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/antchfx/xpath"
	"github.com/theory/jsonpath"
)

// JobField is a value in a job's metadata that fills {{Name}} in its handler's commands and variables.
type JobField struct {
	Name string `key:"name" as:"name" is:"required"` // in lower case
	// From is an XPath, a JSON path, or empty for the whole metadata.
	From string    `key:"from" as:"name"`
	Kind FieldKind `key:"kind" as:"name" default:"text"`
	// Default stands for a value that is missing or blank. Without one, such a job fails.
	Default *string  `key:"default"`
	OneOf   []string `key:"one_of"`
	// Values translates the client's value, and refuses one that it does not list.
	Values map[string]string `key:"values"`

	// Content lists the media types that an input may have. Some tools take
	// a text file for a list of other files to read, wherever those lie.
	Content []string `key:"content"`
	// Extension is an output's, with its dot. It may hold placeholders.
	Extension string `key:"extension" as:"name"`
	// NamedByClient takes an output's value for the file's name, not for its folder.
	NamedByClient bool `key:"named_by_client" default:"false"`
}

// FieldKind says whether a field's value is a path.
type FieldKind string

// The kinds of field.
const (
	TextField   FieldKind = "text"
	InputField  FieldKind = "input"
	OutputField FieldKind = "output"
)

// IsFile reports whether the field is an input or an output.
func (f JobField) IsFile() bool { return f.Kind == InputField || f.Kind == OutputField }

// IsJSON reports whether From is a JSON path.
func (f JobField) IsJSON() bool { return strings.HasPrefix(f.From, "$") }

// Choices returns the only values that a client may send, or nil if it may send any.
func (f JobField) Choices() []string {
	if len(f.OneOf) > 0 {
		return f.OneOf
	}
	return slices.Sorted(maps.Keys(f.Values))
}

// Choose finds a value among the choices, in any letter case, and translates it.
func (f JobField) Choose(value string) (chosen string, ok bool) {
	choices := f.Choices()
	i := slices.Index(choices, value)
	if i < 0 {
		i = slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, value) })
	}
	switch {
	case i < 0:
		return value, len(choices) == 0
	case len(f.Values) > 0:
		return f.Values[choices[i]], true
	}
	return choices[i], true
}

var (
	fieldName = regexp.MustCompile(`^[\pL_][\pL\pN_-]*$`)
	mediaType = regexp.MustCompile(`^[\w.+-]+/([\w.+-]+|\*)$`)
)

func (f *JobField) check() error {
	f.Name, f.Kind = strings.ToLower(f.Name), FieldKind(strings.ToLower(string(f.Kind)))
	switch {
	case !fieldName.MatchString(f.Name):
		return fmt.Errorf(`name is "%s": expected a letter, then letters, digits, _ and -`, shown(f.Name))
	case f.Kind != TextField && !f.IsFile():
		return fmt.Errorf(`kind is "%s": expected text, input or output`, shown(string(f.Kind)))
	case len(f.OneOf) > 0 && len(f.Values) > 0:
		return errors.New("values already lists what is allowed, so leave one_of out")
	case f.Kind != OutputField && (f.Extension != "" || f.NamedByClient):
		return errors.New("extension and named_by_client need kind: output")
	case f.Kind != InputField && len(f.Content) > 0:
		return errors.New("content needs kind: input")
	}
	if i := slices.IndexFunc(f.Content, func(t string) bool { return !mediaType.MatchString(t) }); i >= 0 {
		return fmt.Errorf(`content has "%s": expected a media type such as application/pdf or video/*`, shown(f.Content[i]))
	}
	return cmp.Or(f.checkDefault(), f.checkFrom())
}

// checkDefault accepts what a client may send, and also a translation, or nothing.
func (f *JobField) checkDefault() error {
	if f.Default == nil || *f.Default == "" {
		return nil
	}
	if _, ok := f.Choose(*f.Default); !ok && !slices.Contains(slices.Collect(maps.Values(f.Values)), *f.Default) {
		return fmt.Errorf(`default is "%s": expected one of %s`, shown(*f.Default), strings.Join(f.Choices(), ", "))
	}
	return nil
}

func (f *JobField) checkFrom() (err error) {
	if f.IsJSON() {
		_, err = jsonpath.Parse(f.From)
	} else if f.From != "" {
		_, err = xpath.Compile(f.From)
	}
	if err != nil {
		return fmt.Errorf(`from is "%s": expected an XPath such as /OcrData/ImageFileName, or a JSON path such as $.file: %w`, shown(f.From), err)
	}
	return nil
}
