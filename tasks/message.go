package tasks

import (
	"iter"
	"time"
	"unsafe"

	"google.golang.org/protobuf/encoding/protowire"
)

// UserTokenHeader is the Asynq task header that holds a job's user token.
const UserTokenHeader = "user-token"

// Field numbers of Asynq's TaskMessage, whose Go type is internal to it.
const (
	fieldType      = 1
	fieldPayload   = 2
	fieldID        = 3
	fieldQueue     = 4
	fieldRetry     = 5
	fieldTimeout   = 8
	fieldDeadline  = 9
	fieldRetention = 12
	fieldHeader    = 15
)

// An Asynq client stamps these on every task, so they mean "unset".
const (
	unsetRetries = 25
	unsetTimeout = 30 * time.Minute
)

// forever is a retention that makes even a stock Server keep a completed job.
const forever = 100 * 365 * 24 * time.Hour

// message is what jobgate reads of a task message.
type message struct {
	jobType   string
	payload   string
	userToken *string
	timeout   time.Duration // zero: none
	deadline  time.Time     // zero: none
}

func encodeMessage(id, queue string, job NewJob) protoMessage {
	jobType, payload := orEmpty(job.Type), orEmpty(job.Metadata)
	const overhead = 128
	m := make(protoMessage, 0, len(jobType)+len(payload)+len(queue)+len(orEmpty(job.UserToken))+overhead).
		text(fieldType, jobType).
		text(fieldPayload, payload).
		text(fieldID, id).
		text(fieldQueue, queue).
		number(fieldRetry, unsetRetries).
		number(fieldTimeout, int64(unsetTimeout/time.Second)).
		number(fieldRetention, int64(forever/time.Second))
	if job.UserToken != nil {
		m = m.nested(fieldHeader, protoMessage{}.text(1, UserTokenHeader).text(2, *job.UserToken))
	}
	return m
}

func decodeMessage(encoded string) message {
	var m message
	for field, value := range protoFields(encoded) {
		switch field {
		case fieldType:
			m.jobType = value.text
		case fieldPayload:
			m.payload = value.text
		case fieldTimeout:
			if timeout := time.Duration(value.number) * time.Second; timeout != unsetTimeout {
				m.timeout = timeout
			}
		case fieldDeadline:
			m.deadline = instant(value.number * 1000)
		case fieldHeader:
			if name, text := decodeHeader(value.text); name == UserTokenHeader {
				m.userToken = &text
			}
		}
	}
	return m
}

func decodeHeader(encoded string) (name, text string) {
	for field, value := range protoFields(encoded) {
		if field == 1 {
			name = value.text
		} else {
			text = value.text
		}
	}
	return name, text
}

// protoMessage builds a protobuf message field by field.
type protoMessage []byte

func (m protoMessage) text(field protowire.Number, value string) protoMessage {
	return protowire.AppendString(protowire.AppendTag(m, field, protowire.BytesType), value)
}

func (m protoMessage) nested(field protowire.Number, value protoMessage) protoMessage {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
}

func (m protoMessage) number(field protowire.Number, value int64) protoMessage {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(value))
}

func (m protoMessage) time(field protowire.Number, value time.Time) protoMessage {
	return m.nested(field, protoMessage{}.number(1, value.Unix()))
}

type protoValue struct {
	number int64
	text   string
}

// protoFields yields the fields of a protobuf message, up to the first damaged one.
func protoFields(encoded string) iter.Seq2[protowire.Number, protoValue] {
	return func(yield func(protowire.Number, protoValue) bool) {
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
			value := protoValue{number: int64(first)}
			if kind == protowire.BytesType {
				value = protoValue{text: encoded[at-int(first) : at]}
			}
			if !yield(field, value) {
				return
			}
		}
	}
}
