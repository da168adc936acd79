package wsdl

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/jobgate/jobgate/wsdl/internal/markup"
)

// timeLayout has the seven decimals of a .NET DateTime.
const timeLayout = "2006-01-02T15:04:05.9999999"

// prefixes are handed out in this order, as WCF does; i and s are taken.
const prefixes = "abcdefgh"

// encoder writes values in the form that WCF gives them, prefixes included.
type encoder struct {
	out      []byte
	utcTimes bool
	prefixed [len(prefixes)]string // the namespace of each prefix
}

// scope says which namespace declarations are in force.
type scope struct {
	unprefixed string
	prefixes   int
	instance   bool // the prefix i, for nil
}

func (e *encoder) element(element *Element, value *Value, in scope) error {
	if value.IsNil() && !element.Nillable {
		if element.Required {
			return &mismatch{element.Name.Local, "is required"}
		}
		return nil
	}
	prefix := e.openTag(element.Name, &in)
	if value.IsNil() {
		e.write(` i:nil="true"`)
		e.declareInstance(&in)
		e.write("/>")
		return nil
	}
	if element.Type.isComplex() && len(element.Type.Members) > 0 {
		e.declare(element.Type.Members[0].Name.Space, &in)
	}
	e.write(">")
	contentStart := len(e.out)
	if err := e.content(element, value, in); err != nil {
		return within(element.Name.Local, err)
	}
	if len(e.out) == contentStart {
		e.out = append(e.out[:contentStart-1], "/>"...)
		return nil
	}
	e.write("</")
	e.writeName(prefix, element.Name.Local)
	e.write(">")
	return nil
}

// openTag writes a start tag up to its attributes, and returns its prefix.
func (e *encoder) openTag(name Name, in *scope) (prefix string) {
	if i := slices.Index(e.prefixed[:in.prefixes], name.Space); i >= 0 {
		prefix = prefixes[i : i+1]
	}
	e.write("<")
	e.writeName(prefix, name.Local)
	if prefix == "" && name.Space != in.unprefixed {
		in.unprefixed = name.Space
		e.out = markup.AppendAttribute(e.out, "xmlns", name.Space)
	}
	return prefix
}

// declare gives the members' namespace a prefix once, on their parent. Where it
// cannot, openTag declares the namespace on each member.
func (e *encoder) declare(space string, in *scope) {
	if space == "" || space == in.unprefixed || in.prefixes == len(prefixes) || slices.Contains(e.prefixed[:in.prefixes], space) {
		return
	}
	e.out = markup.AppendAttribute(e.out, "xmlns:"+prefixes[in.prefixes:in.prefixes+1], space)
	e.prefixed[in.prefixes] = space
	in.prefixes++
	e.declareInstance(in)
}

func (e *encoder) declareInstance(in *scope) {
	if !in.instance {
		in.instance = true
		e.write(` xmlns:i="` + instanceSpace + `"`)
	}
}

func (e *encoder) content(element *Element, v *Value, in scope) error {
	switch t := element.Type; {
	case v.kind == KindString && (t.Kind == KindString || t.Kind == KindEnum && slices.Contains(t.Choices, v.text)):
		e.out = markup.AppendText(e.out, v.text)
	case v.kind == KindLong && (t.Kind == KindLong || t.Kind == KindInt && v.number == int64(int32(v.number))):
		e.out = strconv.AppendInt(e.out, v.number, 10)
	case v.kind != t.Kind:
		return &mismatch{problem: "was given a value that is no " + t.Name.Local}
	case t.Kind == KindBool:
		e.out = strconv.AppendBool(e.out, v.Bool())
	case t.Kind == KindTime:
		e.out = append(v.Time().AppendFormat(e.out, timeLayout), e.zoneOf(element, v)...)
	case t.Kind == KindRecord:
		return e.members(t, v, in)
	case t.Kind == KindList:
		for i := range v.parts {
			if err := e.element(&t.Members[0], &v.parts[i], in); err != nil {
				return err
			}
		}
	}
	return nil
}

// zoneOf serves clients that print a time as they get it. .NET converts one with an
// offset to the client's zone, and leaves one with Z in UTC, where the vendor keeps
// LastUpdatedTime.
func (e *encoder) zoneOf(element *Element, v *Value) string {
	switch {
	case e.utcTimes:
		return "Z"
	case v.noZone:
		return ""
	case element.Name.Local == "LastUpdatedTime":
		return "Z"
	}
	return "+00:00"
}

func (e *encoder) members(t *Type, record *Value, in scope) error {
	var absent Value
	written := 0
	for i := range t.Members {
		value := record.member(t.Members[i].Name.Local)
		if value == nil {
			value = &absent
		} else {
			written++
		}
		if err := e.element(&t.Members[i], value, in); err != nil {
			return err
		}
	}
	if written < len(record.parts) {
		return strayMember(t, record)
	}
	return nil
}

// strayMember names what would otherwise be dropped without a word.
func strayMember(t *Type, record *Value) error {
	for _, given := range record.parts {
		if !slices.ContainsFunc(t.Members, func(m Element) bool { return m.Name.Local == given.Name }) {
			return &mismatch{problem: fmt.Sprintf("has no member %q", given.Name)}
		}
	}
	return &mismatch{problem: "was given a member twice"}
}

func (e *encoder) write(text string) { e.out = append(e.out, text...) }

func (e *encoder) writeName(prefix, local string) {
	if prefix != "" {
		e.out = append(append(e.out, prefix...), ':')
	}
	e.write(local)
}
