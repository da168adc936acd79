package contract

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/jobgate/jobgate/wsdl"
)

// largestType bounds the members of a type with those of its members, which can
// double at each level.
const largestType = 2000

var guidName = wsdl.Name{Space: serializationSpace, Local: "guid"}

// simpleKinds are those of the built-in types that are more than text to jobgate.
var simpleKinds = map[string]wsdl.Kind{
	"boolean": wsdl.KindBool, "dateTime": wsdl.KindTime,
	"int": wsdl.KindInt, "short": wsdl.KindInt, "unsignedShort": wsdl.KindInt, "byte": wsdl.KindInt, "unsignedByte": wsdl.KindInt,
	"long": wsdl.KindLong, "unsignedInt": wsdl.KindLong, "unsignedLong": wsdl.KindLong, "integer": wsdl.KindLong,
}

func isBuiltIn(name wsdl.Name) bool {
	return name.Space == schemaSpace || name.Space == serializationSpace
}

func (r *reader) globalElement(name wsdl.Name) (wsdl.Element, error) {
	declaration, err := r.find("element", name)
	if err != nil {
		return wsdl.Element{}, err
	}
	return r.element(declaration, name)
}

func (r *reader) element(declaration *node, name wsdl.Name) (element wsdl.Element, err error) {
	element = wsdl.Element{Name: name, Nillable: declaration.isSet("nillable")}
	inline := cmp.Or(declaration.first(schemaSpace, "complexType"), declaration.first(schemaSpace, "simpleType"))
	switch typeName, isNamed := declaration.references["type"]; {
	case isNamed:
		element.Type, err = r.namedType(typeName)
	case inline != nil:
		element.Type, err = r.declaredType(inline, wsdl.Name{})
	default:
		err = unsupported("an element with no type")
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", name.Local, err)
	}
	return element, err
}

func (r *reader) namedType(name wsdl.Name) (*wsdl.Type, error) {
	switch {
	case name == wsdl.Name{Space: schemaSpace, Local: "anyType"}:
		return nil, unsupported("xs:anyType (an object of any type)")
	case isBuiltIn(name):
		return &wsdl.Type{Name: name, Kind: cmp.Or(simpleKinds[name.Local], wsdl.KindString)}, nil
	case name.Space == "":
		return nil, unsupported("the type " + name.Local + ", which is in no namespace")
	}
	declaration, err := r.find("type", name)
	if err != nil {
		return nil, err
	}
	return r.declaredType(declaration, name)
}

func (r *reader) declaredType(declaration *node, name wsdl.Name) (_ *wsdl.Type, err error) {
	if t, met := r.types[declaration]; met && t == nil {
		return nil, unsupported("the type " + name.Local + ", which contains itself")
	} else if met {
		return t, nil
	}
	r.types[declaration] = nil
	t := &wsdl.Type{Name: name}
	if declaration.Local == "simpleType" {
		err = r.simple(t, declaration)
	} else {
		t.Kind, t.Members = wsdl.KindRecord, []wsdl.Element{}
		err = r.content(t, declaration)
	}
	r.types[declaration] = t
	return t, err
}

func (r *reader) simple(t *wsdl.Type, declaration *node) error {
	restriction := declaration.first(schemaSpace, "restriction")
	if restriction == nil {
		return unsupported("xs:list (a [Flags] enum) or xs:union")
	}
	base, err := r.namedType(restriction.references["base"])
	if err != nil {
		return err
	}
	if len(base.Members) > 0 || base.Kind == wsdl.KindRecord {
		return fmt.Errorf("the simple type %s restricts a complex one", t.Name.Local)
	}
	t.Kind, t.Choices = base.Kind, base.Choices
	if choices := restriction.all(schemaSpace, "enumeration"); len(choices) > 0 {
		t.Kind, t.Choices = wsdl.KindEnum, nil
		for _, choice := range choices {
			t.Choices = append(t.Choices, choice.attributes["value"])
		}
	}
	return nil
}

// content adds to a record what a part of its declaration holds.
func (r *reader) content(t *wsdl.Type, holder *node) error {
	if holder.isSet("mixed") {
		return unsupported("text mixed with elements")
	}
	for _, n := range holder.children {
		var err error
		switch {
		case n.Local == "element":
			err = r.member(t, n)
		case n.Local == "extension":
			err = r.extend(t, n)
		case n.Local != "sequence" && n.Local != "complexContent":
			err = unsupported(fmt.Sprintf("<xs:%s>", n.Local))
		case repeats(n):
			err = unsupported("a sequence that repeats")
		default:
			err = r.content(t, n)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func repeats(n *node) bool { return cmp.Or(n.attributes["maxOccurs"], "1") != "1" }

func (r *reader) extend(t *wsdl.Type, extension *node) (err error) {
	if t.Base, err = r.namedType(extension.references["base"]); err != nil {
		return err
	}
	if t.Base.Kind != wsdl.KindRecord || len(t.Members) > 0 {
		return unsupported("an extension of " + t.Base.Name.Local + " that does not add members to a record")
	}
	t.Members, r.sizes[t] = slices.Clone(t.Base.Members), r.sizes[t.Base]
	return r.content(t, extension)
}

func (r *reader) member(t *wsdl.Type, declaration *node) (err error) {
	var member wsdl.Element
	if global, refers := declaration.references["ref"]; refers {
		member, err = r.globalElement(global)
	} else if cmp.Or(declaration.attributes["form"], declaration.inherited("elementFormDefault")) == "qualified" {
		member, err = r.element(declaration, declaration.definedName())
	} else {
		member, err = r.element(declaration, wsdl.Name{Local: declaration.name()})
	}
	switch {
	case err != nil:
		return err
	case t.Kind == wsdl.KindList || repeats(declaration) && len(t.Members) > 0:
		return unsupported("a repeated member beside others (at " + member.Name.Local + ")")
	case slices.ContainsFunc(t.Members, func(m wsdl.Element) bool { return m.Name.Local == member.Name.Local }):
		return unsupported("two members named " + member.Name.Local)
	case repeats(declaration):
		t.Kind = wsdl.KindList
	}
	member.Required = declaration.attributes["minOccurs"] != "0"
	t.Members = append(t.Members, member)
	if r.sizes[t] += 1 + r.sizes[member.Type]; r.sizes[t] > largestType {
		return fmt.Errorf("it has more than %d members, with those inside them", largestType)
	}
	return nil
}
