package wsdl

import (
	"errors"
	"fmt"
	"math"
)

const (
	envelopeStart = `<s:Envelope xmlns:s="` + envelopeSpace + `"><s:Body>`
	envelopeEnd   = `</s:Body></s:Envelope>`
	nextActor     = "http://schemas.xmlsoap.org/soap/actor/next"
	replyDepth    = 64
)

// AppendRequest appends the message that calls the operation.
func (o *Operation) AppendRequest(out []byte, parameters ...Value) ([]byte, error) {
	return appendEnvelope(encoder{out: out}, &o.Request, parameters)
}

// AppendReply appends the message that answers a call.
func (o *Operation) AppendReply(out []byte, results ...Value) ([]byte, error) {
	return appendEnvelope(encoder{out: out}, &o.Reply, results)
}

// AppendUTCReply is AppendReply with a Z behind every time.
func (o *Operation) AppendUTCReply(out []byte, results ...Value) ([]byte, error) {
	return appendEnvelope(encoder{out: out, utcTimes: true}, &o.Reply, results)
}

func appendEnvelope(e encoder, wrapper *Element, members []Value) ([]byte, error) {
	out, content := e.out, Record("", members...)
	e.write(envelopeStart)
	if err := e.element(wrapper, &content, scope{}); err != nil {
		return out, err
	}
	return append(e.out, envelopeEnd...), nil
}

// ReadRequest returns the record of a call's parameters.
//
// The error is a *SyntaxError, ErrNotSOAP, ErrTooManyItems, or the *Fault that
// WCF would answer with.
func (o *Operation) ReadRequest(message string, limits Limits) (Value, error) {
	d := newDecoder(message, limits)
	d.isRequest = true
	parameters, err := d.envelope(func() (Value, error) { return d.wrapper(&o.Request) })
	if m, ok := errors.AsType[*mismatch](err); ok {
		err = &Fault{Code: DeserializationFailed, Reason: m.Error()}
	}
	return parameters, err
}

// ReadReply returns the record of a call's results. The error is a *Fault only
// if the service answered with one.
func (o *Operation) ReadReply(message string) (Value, error) {
	var answered *Fault
	d := newDecoder(message, Limits{Depth: replyDepth, Items: math.MaxInt})
	results, err := d.envelope(func() (results Value, err error) {
		if d.Name() != soapName("Fault") {
			return d.wrapper(&o.Reply)
		}
		answered, err = d.fault(o.Faults)
		return Value{}, err
	})
	if ours, ok := errors.AsType[*Fault](err); ok {
		return Value{}, fmt.Errorf("%w: %s", ErrNotSOAP, ours.Reason)
	}
	if err == nil && answered != nil {
		return Value{}, answered
	}
	return results, err
}

// envelope calls readContent at the start of the body's first element. It reads
// the message to its end, so that one cut short is never acted on.
func (d *decoder) envelope(readContent func() (Value, error)) (content Value, err error) {
	if err = d.enterBody(); err == nil {
		content, err = readContent()
	}
	if malformed := d.Finish(); malformed != nil {
		return Value{}, malformed
	}
	return content, err
}

func (d *decoder) enterBody() error {
	d.Next()
	if root := d.Name(); root.Local != "Envelope" {
		return fmt.Errorf("%w: its root is %s", ErrNotSOAP, describe(root))
	} else if root.Space != envelopeSpace {
		return &Fault{Code: VersionMismatch, Reason: fmt.Sprintf("the envelope is in namespace %.128q, not in that of SOAP 1.1", root.Space)}
	}
	found, _ := d.child()
	if found && d.Name() == soapName("Header") {
		if err := d.eachChild(d.skipHeader); err != nil {
			return within("Header", err)
		}
		found, _ = d.child()
	}
	if !found || d.Name() != soapName("Body") {
		return fmt.Errorf("%w: its envelope has no Body", ErrNotSOAP)
	}
	found, err := d.child()
	if !found && err == nil {
		err = &mismatch{problem: "is empty"}
	}
	return within("Body", err)
}

func (d *decoder) skipHeader() error {
	must, _ := parseBool(d.Attribute(soapName("mustUnderstand")))
	if actor := d.Attribute(soapName("actor")); must && (actor == "" || actor == nextActor) {
		return &Fault{Code: MustUnderstand, Reason: "the header " + describe(d.Name()) + " is marked mustUnderstand, and is not known"}
	}
	d.Skip()
	return nil
}

func (d *decoder) wrapper(due *Element) (Value, error) {
	if d.Name() != due.Name {
		return Value{}, within("Body", d.unexpected(due.Name))
	}
	content, err := d.element(due)
	if err != nil {
		return Value{}, err
	}
	if more, _ := d.child(); more {
		return Value{}, &mismatch{"Body", "holds more than one element"}
	}
	return content, nil
}

func soapName(local string) Name { return Name{Space: envelopeSpace, Local: local} }
