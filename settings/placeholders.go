package settings

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// BaseSuffix follows an output's name in a placeholder, for its path without the extension.
const BaseSuffix = ".base"

var fieldPlaceholder = regexp.MustCompile(`\{\{\s*([\pL\pN_.-]+)\s*\}\}`)

// Placeholder is a {{name}} in a word of a handler.
type Placeholder struct {
	Start, End int    // in the word
	Name       string // in lower case, perhaps with BaseSuffix
	// Field is nil if the handler declares no such name. The text then stays as it is.
	Field *JobField
}

// Placeholders returns all that look like one in a word, in order.
func (h *Handler) Placeholders(word string) (found []Placeholder) {
	for _, at := range fieldPlaceholder.FindAllStringSubmatchIndex(word, -1) {
		p := Placeholder{Start: at[0], End: at[1], Name: strings.ToLower(word[at[2]:at[3]])}
		for i, f := range h.Fields {
			if p.Name == f.Name || f.Kind == OutputField && p.Name == f.Name+BaseSuffix {
				p.Field = &h.Fields[i]
			}
		}
		found = append(found, p)
	}
	return found
}

// fieldIn returns the first declared placeholder of some words that a test picks.
func (h *Handler) fieldIn(words []string, picked func(word string, p Placeholder) bool) (name string, found bool) {
	for _, word := range words {
		for _, p := range h.Placeholders(word) {
			if p.Field != nil && picked(word, p) {
				return "{{" + p.Name + "}}", true
			}
		}
	}
	return "", false
}

func anyField(string, Placeholder) bool { return true }

func isClientText(_ string, p Placeholder) bool { return p.Field.IsFile() || p.Field.Choices() == nil }

// checkPlaceholders refuses settings under which a client's text could become code.
func (h *Handler) checkPlaceholders() error {
	if len(h.Fields) == 0 {
		return nil
	}
	if h.Prestart {
		return errors.New("prestart starts the program before its job is known, so it cannot go with fields")
	}
	if err := h.checkCommand(h.Command); err != nil {
		return fmt.Errorf("command: %w", err)
	}
	if err := h.checkCommand(h.OnTerminated); err != nil {
		return fmt.Errorf("on_terminated: %w", err)
	}
	if name, found := h.fieldIn(h.Env, choosesProgram); found {
		return fmt.Errorf("env: %s is in the name of a variable, or in one that chooses programs", name)
	}
	for i := range h.Fields {
		if err := h.checkOutput(&h.Fields[i]); err != nil {
			return fmt.Errorf("field %s: %w", h.Fields[i].Name, err)
		}
	}
	return nil
}

func (h *Handler) checkCommand(words []string) error {
	code, what := codeIn(words)
	if name, found := h.fieldIn(code, anyField); found {
		return fmt.Errorf("%s is in %s, where a client's text would run as code; pass it in a variable, as in env: ['VALUE=%[1]s']", name, what)
	}
	namesOption := func(word string, p Placeholder) bool {
		return p.Start > 0 && strings.Trim(word[:p.Start], "-") == "" && isClientText(word, p)
	}
	if name, found := h.fieldIn(words, namesOption); found {
		return fmt.Errorf("%s would let a client choose any option; give the field one_of or values", name)
	}
	return nil
}

var programVariable = regexp.MustCompile(`(?i)^(PATH|PATHEXT|COMSPEC|BASH_ENV|(LD|DYLD)_\w+)=`)

func choosesProgram(variable string, p Placeholder) bool {
	return p.Start < strings.Index(variable, "=") || programVariable.MatchString(variable)
}

func (h *Handler) checkOutput(f *JobField) error {
	if f.Kind != OutputField {
		return nil
	}
	if _, used := h.fieldIn(slices.Concat(h.Command, h.Env), func(_ string, p Placeholder) bool { return p.Field == f }); !used {
		return fmt.Errorf("neither command nor env has {{%s}}, so the program could not know where to write", f.Name)
	}
	if name, found := h.fieldIn([]string{f.Extension}, isClientText); found {
		return fmt.Errorf("extension: %s would let a client choose any extension; give that field one_of or values", name)
	}
	if slices.ContainsFunc(h.Placeholders(f.Extension), func(p Placeholder) bool { return p.Field == nil }) {
		return fmt.Errorf(`extension is "%s", which names no field of this handler`, shown(f.Extension))
	}
	if strings.ContainsAny(f.Extension, `/\*`) {
		return fmt.Errorf(`extension is "%s": expected one such as .pdf`, shown(f.Extension))
	}
	return nil
}
