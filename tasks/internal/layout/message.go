package layout

import (
	"iter"
	"time"
	"unsafe"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/jobgate/jobgate/tasks/internal/resp"
)

// UserTokenHeader is the Asynq task header that holds a job's user token.
const UserTokenHeader = "user-token"

// Field numbers of Asynq's TaskMessage, whose Go type is internal to it.
const (
	FieldType      = 1
	FieldPayload   = 2
	FieldID        = 3
	FieldQueue     = 4
	fieldRetry     = 5
	fieldTimeout   = 8
	fieldDeadline  = 9
	FieldRetention = 12
	FieldHeader    = 15
)

// An Asynq client stamps these on every task, so they mean "unset".
const (
	unsetRetries = 25
	unsetTimeout = 30 * time.Minute
)

// Forever is a retention that makes even a stock Server keep a completed job.
const Forever = 100 * 365 * 24 * time.Hour

// Message is what jobgate reads of a task message.
type Message struct {
	Type      string
	Payload   string
	UserToken *string
	Timeout   time.Duration // zero: none
	Deadline  time.Time     // zero: none
}

// Encode returns the message of a job without options, so it leaves out Timeout and Deadline.
func (m Message) Encode(id, queue string) Proto {
	const overhead = 128
	encoded := make(Proto, 0, len(m.Type)+len(m.Payload)+len(queue)+len(resp.OrEmpty(m.UserToken))+overhead).
		Text(FieldType, m.Type).
		Text(FieldPayload, m.Payload).
		Text(FieldID, id).
		Text(FieldQueue, queue).
		Int(fieldRetry, unsetRetries).
		Int(fieldTimeout, int64(unsetTimeout/time.Second)).
		Int(FieldRetention, int64(Forever/time.Second))
	if m.UserToken != nil {
		encoded = encoded.Nested(FieldHeader, Proto{}.Text(1, UserTokenHeader).Text(2, *m.UserToken))
	}
	return encoded
}

// DecodeMessage reads a task message, as far as it is whole.
func DecodeMessage(encoded string) Message {
	var m Message
	for field, value := range ProtoFields(encoded) {
		switch field {
		case FieldType:
			m.Type = value.Text
		case FieldPayload:
			m.Payload = value.Text
		case fieldTimeout:
			if timeout := time.Duration(value.Int) * time.Second; timeout != unsetTimeout {
				m.Timeout = timeout
			}
		case fieldDeadline:
			m.Deadline = resp.Time(value.Int * 1000)
		case FieldHeader:
			if name, text := DecodeHeader(value.Text); name == UserTokenHeader {
				m.UserToken = &text
			}
		}
	}
	return m
}

// DecodeHeader reads one entry of a task's headers.
func DecodeHeader(encoded string) (name, text string) {
	for field, value := range ProtoFields(encoded) {
		if field == 1 {
			name = value.Text
		} else {
			text = value.Text
		}
	}
	return name, text
}

// Proto builds a protobuf message field by field.
type Proto []byte

// Text appends a string.
func (m Proto) Text(field protowire.Number, value string) Proto {
	return protowire.AppendString(protowire.AppendTag(m, field, protowire.BytesType), value)
}

// Nested appends a message.
func (m Proto) Nested(field protowire.Number, value Proto) Proto {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
}

// Int appends a number.
func (m Proto) Int(field protowire.Number, value int64) Proto {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(value))
}

// Time appends a timestamp, to the second.
func (m Proto) Time(field protowire.Number, value time.Time) Proto {
	return m.Nested(field, Proto{}.Int(1, value.Unix()))
}

// ProtoValue is the value of a field: a number or a text.
type ProtoValue struct {
	Int  int64
	Text string
}

// ProtoFields yields the fields of a protobuf message, up to the first damaged one.
func ProtoFields(encoded string) iter.Seq2[protowire.Number, ProtoValue] {
	return func(yield func(protowire.Number, ProtoValue) bool) {
		// protowire only reads, and a copy would double the cost of large metadata.
		bytes := unsafe.Slice(unsafe.StringData(encoded), len(encoded))
		for at := 0; at < len(bytes); {
			field, kind, length := protowire.ConsumeField(bytes[at:])
			if length < 0 {
				return
			}
			_, _, tagLength := protowire.ConsumeTag(bytes[at:])
			first, _ := protowire.ConsumeVarint(bytes[at+tagLength:])
			at += length
			value := ProtoValue{Int: int64(first)}
			if kind == protowire.BytesType {
				value = ProtoValue{Text: encoded[at-int(first) : at]}
			}
			if !yield(field, value) {
				return
			}
		}
	}
}
