package wsdl

import (
	"slices"
	"time"
)

// Value is the content of an element. The zero Value is nil, and so is what Get
// finds where a member is absent. Reading a value as another kind than it has,
// or reading a nil, gives that kind's zero.
type Value struct {
	// Name is the element's local name. The items of a list need none.
	Name string

	kind   Kind // KindString also for an enum, KindLong for any integer; 0 for nil
	noZone bool // of a time
	text   string
	number int64
	parts  []Value
}

// String makes a string, or an enum from the name of a choice.
func String(name, text string) Value { return Value{Name: name, kind: KindString, text: text} }

// Optional makes a string that may be nil.
func Optional(name string, text *string) Value {
	if text == nil {
		return Value{Name: name}
	}
	return String(name, *text)
}

// Int makes an integer of either size.
func Int(name string, number int64) Value { return Value{Name: name, kind: KindLong, number: number} }

// Bool makes a boolean.
func Bool(name string, truth bool) Value {
	v := Value{Name: name, kind: KindBool}
	if truth {
		v.number = 1
	}
	return v
}

// NoZone is the location of a time that names no zone, as .NET writes a DateTime of
// unspecified kind. Only its digits mean something, and they are written as they are.
var NoZone = time.FixedZone("unspecified", 0)

// Time makes a time, to the microsecond. The zero time is nil.
func Time(name string, instant time.Time) Value {
	if instant.IsZero() {
		return Value{Name: name}
	}
	return Value{Name: name, kind: KindTime, noZone: instant.Location() == NoZone, number: instant.UnixMicro()}
}

// Record makes a record from members in any order. Those left out are nil.
func Record(name string, members ...Value) Value {
	return Value{Name: name, kind: KindRecord, parts: members}
}

// List makes a list, which is empty rather than nil without items.
func List(name string, items ...Value) Value { return Value{Name: name, kind: KindList, parts: items} }

// Strings makes a list of strings.
func Strings(name string, texts []string) Value {
	items := make([]Value, len(texts))
	for i, text := range texts {
		items[i] = String("", text)
	}
	return List(name, items...)
}

// IsNil reports whether the element was nil or absent.
func (v Value) IsNil() bool { return v.kind == 0 }

// isBlank reports whether a value is nil, the empty text, or holds only such values.
func (v Value) isBlank() bool {
	if v.kind == KindRecord || v.kind == KindList {
		return !slices.ContainsFunc(v.parts, func(part Value) bool { return !part.isBlank() })
	}
	return v.IsNil() || v.kind == KindString && v.text == ""
}

// Get returns a member of a record, or with more names a member of that member.
func (v Value) Get(path ...string) Value {
	found := &v
	for _, name := range path {
		if found = found.member(name); found == nil {
			return Value{}
		}
	}
	return *found
}

func (v *Value) member(name string) *Value {
	for i := range v.parts {
		if v.parts[i].Name == name {
			return &v.parts[i]
		}
	}
	return nil
}

// Parts returns the items of a list, or the members that a record was given.
func (v Value) Parts() []Value { return v.parts }

// Text returns a string, or the name of an enum's choice.
func (v Value) Text() string { return v.text }

// Optional returns a string, or nil.
func (v Value) Optional() *string {
	if v.kind != KindString {
		return nil
	}
	return new(v.text)
}

// Int returns an integer.
func (v Value) Int() int64 {
	if v.kind != KindLong {
		return 0
	}
	return v.number
}

// Bool returns a boolean.
func (v Value) Bool() bool { return v.kind == KindBool && v.number != 0 }

// Time returns a time in UTC, or in NoZone.
func (v Value) Time() time.Time {
	if v.kind != KindTime {
		return time.Time{}
	} else if v.noZone {
		return time.UnixMicro(v.number).In(NoZone)
	}
	return time.UnixMicro(v.number).UTC()
}

// Strings returns the items of a list of strings.
func (v Value) Strings() []string {
	texts := make([]string, len(v.parts))
	for i := range v.parts {
		texts[i] = v.parts[i].text
	}
	return texts
}
