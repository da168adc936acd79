package wsdl

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"

	"github.com/jobgate/jobgate/wsdl/internal/markup"
)

var (
	nilAttribute = Name{Space: instanceSpace, Local: "nil"}
	// serializerMarks are the attributes that serializers add to a value that is whole.
	serializerMarks = []string{"id", "Id", "root", "arrayType"}
)

// maxUnknown bounds the unknown members of one record that are kept to be looked at.
const maxUnknown = 100

// Limits bound the shape of a request, and so the memory that reading it takes.
type Limits struct {
	Depth int // levels of elements
	Items int // in all its lists together
}

// decoder reads values. Where the XML is malformed the reader just ends, so the
// errors here count only if its Finish has none.
type decoder struct {
	*markup.Reader
	itemsLeft int
	isRequest bool
}

func newDecoder(message string, limits Limits) decoder {
	return decoder{Reader: markup.NewReader(message, limits.Depth), itemsLeft: limits.Items}
}

// child moves to the next child of the open element, or to that element's end.
func (d *decoder) child() (found bool, err error) {
	token := d.Next()
	if token == markup.Text {
		if !markup.IsBlank(d.Text()) {
			return false, &mismatch{problem: fmt.Sprintf("holds the text %.64q where elements belong", d.Text())}
		}
		token = d.Next()
	}
	return token == markup.Start, nil
}

// eachChild calls read at the start of each child; read moves to its end.
func (d *decoder) eachChild(read func() error) error {
	for {
		found, err := d.child()
		if !found {
			return err
		}
		if err := read(); err != nil {
			return err
		}
	}
}

// text reads the rest of an element that has no children.
func (d *decoder) text() (text string, err error) {
	token := d.Next()
	if token == markup.Text {
		text, token = d.Text(), d.Next()
	}
	if token == markup.Start {
		return "", &mismatch{problem: fmt.Sprintf("holds the element <%.64s> where text belongs; write < as &lt;", d.Name().Local)}
	}
	return text, nil
}

// element reads the element that has just started.
func (d *decoder) element(element *Element) (Value, error) {
	value, err := d.content(element)
	if err != nil {
		return Value{}, within(element.Name.Local, err)
	}
	value.Name = element.Name.Local
	return value, nil
}

func (d *decoder) content(element *Element) (Value, error) {
	var attribute Name
	for name := range d.AttributeNames() {
		switch {
		case name.Local == "href" || strings.EqualFold(name.Local, "ref"):
			return Value{}, &mismatch{problem: fmt.Sprintf("refers to another element with %s; send each value in its own place, as a copy", name.Local)}
		case name.Space == instanceSpace, name.Space == envelopeSpace, name.Space == serializationSpace, slices.Contains(serializerMarks, name.Local):
		case attribute.Local == "" || slices.ContainsFunc(element.Type.Members, func(m Element) bool { return resembles(name, m.Name) }):
			attribute = name
		}
	}
	value, err := d.value(element)
	if err == nil && d.isRequest && attribute.Local != "" && takesPlace(attribute, element.Type, &value) {
		err = &mismatch{problem: fmt.Sprintf("has the attribute %s; values belong in elements", describe(attribute))}
	}
	return value, err
}

func (d *decoder) value(element *Element) (Value, error) {
	if flag := d.Attribute(nilAttribute); flag != "" {
		isNil, valid := parseBool(flag)
		switch {
		case !valid:
			return Value{}, &mismatch{problem: fmt.Sprintf("has nil=%.64q, which is neither true nor false", flag)}
		case isNil && !element.Nillable:
			return Value{}, &mismatch{problem: "cannot be nil"}
		case isNil:
			if text, err := d.text(); err != nil || !markup.IsBlank(text) {
				return Value{}, &mismatch{problem: "is nil, and yet has content"}
			}
			return Value{}, nil
		}
	}
	switch element.Type.Kind {
	case KindRecord:
		return d.record(element.Type)
	case KindList:
		return d.list(&element.Type.Members[0])
	}
	text, err := d.text()
	if err != nil {
		return Value{}, err
	}
	value, valid := parse(element.Type, text)
	if !valid {
		return Value{}, &mismatch{problem: fmt.Sprintf("holds %.64q, which is no %s", text, element.Type.Name.Local)}
	}
	return value, nil
}

// record takes members in any order.
func (d *decoder) record(t *Type) (Value, error) {
	record := Record("", make([]Value, 0, len(t.Members))...)
	var unknown []Name
	err := d.eachChild(func() error {
		member := d.findAmong(t.Members)
		if member == nil {
			if isNil, _ := parseBool(d.Attribute(nilAttribute)); d.isRequest && !isNil && len(unknown) < maxUnknown {
				unknown = append(unknown, d.Name())
			}
			return d.skipUnknown(t)
		}
		if record.member(member.Name.Local) != nil {
			return &mismatch{member.Name.Local, "is given twice"}
		}
		value, err := d.element(member)
		record.parts = append(record.parts, value)
		return err
	})
	for i := 0; i < len(t.Members) && err == nil; i++ {
		if member := &t.Members[i]; member.Required && record.member(member.Name.Local) == nil {
			err = &mismatch{member.Name.Local, "is required"}
		}
	}
	for _, name := range unknown {
		if err == nil && takesPlace(name, t, &record) {
			err = &mismatch{problem: fmt.Sprintf("holds %s, which is none of its members: %s", describe(name), memberNames(t))}
		}
	}
	return record, err
}

// takesPlace tells a name under which a caller has misplaced a value from one that a later
// version of the contract has added: without it the value is blank, or lacks a member like it.
func takesPlace(unknown Name, t *Type, value *Value) bool {
	if t.Kind != KindRecord {
		return value.isBlank()
	}
	return slices.ContainsFunc(t.Members, func(m Element) bool {
		return value.member(m.Name.Local) == nil && (value.isBlank() || resembles(unknown, m.Name))
	})
}

// resembles reports whether a name is a member's, shortened or with a slip, such as Metadata or job_type.
func resembles(name, member Name) bool {
	written, meant := strings.ToLower(name.Local), strings.ToLower(member.Local)
	return strings.Contains(meant, written) || len(written) <= 2*len(meant) && levenshtein.ComputeDistance(written, meant) <= len(meant)/4
}

func memberNames(t *Type) string {
	names := make([]string, len(t.Members))
	for i := range t.Members {
		names[i] = t.Members[i].Name.Local
	}
	return strings.Join(names, ", ")
}

func (d *decoder) findAmong(elements []Element) *Element {
	name := d.Name()
	for i := range elements {
		if known := &elements[i].Name; known.Local == name.Local && known.Space == name.Space {
			return &elements[i]
		}
	}
	return nil
}

// skipUnknown passes over a member of another version of the contract. One that
// is only in the wrong namespace or letter case is refused: WCF would read it as
// null, and the caller's data would be lost without a word.
func (d *decoder) skipUnknown(t *Type) error {
	for i := range t.Members {
		if meant := t.Members[i].Name; strings.EqualFold(meant.Local, d.Name().Local) {
			return d.unexpected(meant)
		}
	}
	d.Skip()
	return nil
}

func (d *decoder) unexpected(due Name) error {
	return &mismatch{problem: fmt.Sprintf("holds %s where %s belongs", describe(d.Name()), describe(due))}
}

func (d *decoder) list(item *Element) (Value, error) {
	list := List("")
	err := d.eachChild(func() error {
		if d.Name() != item.Name {
			return d.unexpected(item.Name)
		}
		if d.itemsLeft--; d.itemsLeft < 0 {
			return ErrTooManyItems
		}
		value, err := d.element(item)
		list.parts = append(list.parts, value)
		return err
	})
	return list, err
}

func parse(t *Type, text string) (value Value, valid bool) {
	if t.Kind == KindString {
		return String("", text), true
	}
	text = markup.TrimSpace(text)
	switch t.Kind {
	case KindEnum:
		return String("", text), slices.Contains(t.Choices, text)
	case KindBool:
		truth, valid := parseBool(text)
		return Bool("", truth), valid
	case KindTime:
		instant, err := time.Parse(time.RFC3339, text)
		if err != nil {
			instant, err = time.ParseInLocation(timeLayout, text, NoZone)
		}
		return Time("", instant), err == nil
	default:
		number, err := strconv.ParseInt(text, 10, 64)
		return Int("", number), err == nil && (t.Kind == KindLong || number == int64(int32(number)))
	}
}

func parseBool(text string) (truth, valid bool) {
	text = markup.TrimSpace(text)
	truth = text == "true" || text == "1"
	return truth, truth || text == "false" || text == "0"
}
