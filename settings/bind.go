package settings

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/viper"

	"github.com/jobgate/jobgate/tasks"
)

// binder fills structs from nodes, as their tags say.
type binder struct {
	syntax
	folder string // what relative paths are relative to
	// secretVariables collects the variables that expand reads for the daemon itself.
	secretVariables *[]string
}

// scope is a struct that is being filled: the whole file, or one item of a list.
type scope struct {
	binder
	path    string // what comes before a field's name in errors, as in "workerd.handlers[0]."
	fields  []field
	written map[string]*node // by field name
}

// defaults gives a struct with the values of its default tags.
func defaults[T any]() T {
	var value T
	if err := (binder{syntax: yamlSyntax}).scope(reflect.ValueOf(&value).Elem(), "").setFields(viper.New()); err != nil {
		panic(err) // a mistyped tag
	}
	return value
}

func (b binder) scope(of reflect.Value, path string) scope {
	return scope{b, path, b.fields(of, ""), map[string]*node{}}
}

// collect finds the field for each entry of a section, whose keys start with prefix.
func (s scope) collect(from *node, prefix string) error {
	if from.shape != section && from.shape != blank {
		first := s.fields[slices.IndexFunc(s.fields, func(f field) bool { return strings.HasPrefix(f.name, prefix) })]
		return from.errorf(strings.TrimSuffix(s.path+prefix, "."), `expected keys with values, such as "%s: …"`, first.name[len(prefix):])
	}
	known := s.knownNames()
	for _, e := range from.entries {
		i := slices.IndexFunc(known, func(name string) bool { return strings.EqualFold(name, prefix+e.key) })
		if i < 0 {
			written := prefix + shownName(e.key)
			return e.errorf("", "unknown %s %s; the nearest known one is %s", s.noun, s.path+written, nearest(written, known))
		}
		name := known[i]
		if s.written[name] != nil {
			return e.errorf(s.path+name, "written twice")
		}
		s.written[name] = e.value
		if isSection := i >= len(s.fields); isSection {
			if err := s.collect(e.value, name+"."); err != nil {
				return err
			}
		}
	}
	return nil
}

// knownNames lists the fields, then the sections that they are in.
func (s scope) knownNames() []string {
	var names, sections []string
	for _, f := range s.fields {
		names = append(names, f.name)
		for i, character := range f.name {
			if character == '.' && !slices.Contains(sections, f.name[:i]) {
				sections = append(sections, f.name[:i])
			}
		}
	}
	return append(names, sections...)
}

// has reports whether a field was given a value. In YAML, "" is none, since
// templates write it for "unset". Only a *string tells the two apart.
func (s scope) has(f field) bool {
	from := s.written[f.name]
	_, isOptional := f.value.Interface().(*string)
	return from != nil && from.shape != blank && (from.shape != single || from.text != "" || s.syntax != yamlSyntax || isOptional)
}

// setFields lets viper choose each field's value: a variable that is bound in layers, else
// what is written, else the default. Viper gets nodes, because its own reader would
// drop the lines and turn 1.10 into 1.1.
func (s scope) setFields(layers *viper.Viper) (err error) {
	for _, f := range s.fields {
		if text, ok := f.tag.Lookup("default"); ok {
			layers.SetDefault(f.name, &node{shape: single, text: text})
		}
		if s.has(f) {
			_ = layers.MergeConfigMap(map[string]any{f.name: s.written[f.name]}) // never fails
		}
		switch value := layers.Get(f.name).(type) {
		case *node:
			s.written[f.name] = value
		case string:
			if s.written[f.name], err = readVariable(f, value); err != nil {
				return err
			}
		default:
			continue
		}
		if err := s.set(field{s.path + f.name, f.tag, f.value}, s.written[f.name]); err != nil {
			return err
		}
	}
	return nil
}

// fill fills a struct from a section.
func (b binder) fill(value reflect.Value, from *node, path string) error {
	s, name := b.scope(value, path), strings.TrimSuffix(path, ".")
	if err := s.collect(from, ""); err != nil {
		return err
	}
	for _, f := range s.fields {
		if f.tag.Get("is") == "required" && !s.has(f) {
			return from.errorf(name, "the %s %s is missing", s.noun, f.name)
		}
	}
	if err := s.setFields(viper.New()); err != nil {
		return err
	}
	if whole, ok := value.Addr().Interface().(interface{ check() error }); ok {
		if err := whole.check(); err != nil {
			return from.errorf(name, "%w", err)
		}
	}
	return nil
}

func (b binder) set(f field, from *node) error {
	switch {
	case f.tag.Get("as") == "command":
		return b.setCommand(f, from)
	case f.holdsSections():
		return b.setSections(f, from)
	case f.value.Kind() == reflect.Slice:
		return b.setValues(f, from)
	case f.value.Kind() == reflect.Map:
		return b.setMap(f, from)
	}
	return b.setValue(f, from)
}

func (b binder) setSections(f field, from *node) error {
	if from.shape != list {
		return from.errorf(f.name, "expected a list; in YAML each item starts with a dash")
	}
	if inline, ok := f.value.Addr().Interface().(**Workers); ok {
		*inline = &Workers{}
		f.value = reflect.ValueOf(&(*inline).Machines).Elem()
	}
	f.value.Set(reflect.MakeSlice(f.value.Type(), len(from.items), len(from.items)))
	seen := map[string]bool{}
	for i, item := range from.items {
		path := ""
		if b.syntax == yamlSyntax {
			path = fmt.Sprintf("%s[%d].", f.name, i)
		}
		if err := b.fill(f.value.Index(i), item, path); err != nil {
			return err
		}
		if unique, ok := f.tag.Lookup("unique"); ok {
			declared, _ := f.value.Type().Elem().FieldByName(unique)
			name := f.value.Index(i).FieldByName(unique).String()
			if seen[tasks.Fold(name)] && declared.Tag.Get("is") == "secret" {
				return item.errorf(f.name, "this %s is listed twice (letter case does not count)", declared.Tag.Get(b.tag))
			} else if seen[tasks.Fold(name)] {
				return item.errorf(f.name, `"%s" is listed twice (letter case does not count)`, shown(name))
			}
			seen[tasks.Fold(name)] = true
		}
	}
	return nil
}

// setValues fills a list. A single value is a list of one.
func (b binder) setValues(f field, from *node) error {
	items := from.items
	if from.shape != list {
		items = []*node{from}
	}
	f.value.Set(reflect.MakeSlice(f.value.Type(), len(items), len(items)))
	for i, item := range items {
		switch {
		case item.shape == section && from == item:
			return item.errorf(f.name, "expected a list, such as [%s], not keys with values", f.exampleItem())
		case item.shape == section:
			return item.errorf(f.name, "expected an item such as %s; put one with a colon or braces in quotes", f.exampleItem())
		case item.shape == blank && item.text == "":
			return item.errorf(f.name, "an item is empty; put one that starts with # or & in quotes")
		}
		if err := b.setValue(field{f.name, f.tag, f.value.Index(i)}, item); err != nil {
			return err
		}
	}
	return nil
}

// setMap fills a map[string]string.
func (b binder) setMap(f field, from *node) error {
	if from.shape != section {
		return from.errorf(f.name, "expected keys with values, such as {Pdf: pdf}")
	}
	values := map[string]string{}
	for _, e := range from.entries {
		if _, seen := values[e.key]; seen {
			return e.errorf(f.name, `"%s" is written twice`, shownName(e.key))
		}
		var value string
		if err := b.setValue(field{f.name + "." + shownName(e.key), f.tag, reflect.ValueOf(&value).Elem()}, e.value); err != nil {
			return err
		}
		values[e.key] = value
	}
	f.value.Set(reflect.ValueOf(values))
	return nil
}

func (f field) exampleItem() string {
	switch f.tag.Get("as") {
	case "variable":
		return "NAME=value"
	case "command":
		return "a word"
	}
	return "an address"
}
