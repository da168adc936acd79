package layout

import (
	"encoding/binary"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/tasks/internal/resp"
	"github.com/jobgate/jobgate/tasks/lua"
)

func FuzzGUIDs(f *testing.F) {
	const guid = "3F2C8A10-5B7E-4D19-9C44-0E6A1B2D7F85"
	for _, text := range []string{guid, "{" + guid + "}", " (" + guid + ")\n", "urn:uuid:" + guid, "{" + guid + ")", "nope",
		strings.ReplaceAll(guid, "-", ""), "{0x1,0x2,0x3,{0x4, 0x5,0x6,0x7,0x8,0x9,0xa,0XB}}"} {
		f.Add(text, []byte(text))
	}
	spelling := regexp.MustCompile(`^[[:xdigit:]xX{}(),-]+$`)
	f.Fuzz(func(t *testing.T, text string, bytes []byte) {
		if id, ok := CanonicalGUID(text); ok {
			require.Regexp(t, spelling, strings.Join(strings.Fields(text), ""))
			require.Equal(t, id, uuid.MustParse(id).String())
			require.Equal(t, id, StoredID(id))
		} else {
			require.Equal(t, text, StoredID(text))
		}

		var id uuid.UUID
		copy(id[:], bytes)
		order := binary.BigEndian
		hexList := fmt.Sprintf("{%#x,%#x,%#x,{%#x,%#x,%#x,%#x,%#x,%#x,%#x,%#x}}", order.Uint32(id[:]), order.Uint16(id[4:]), order.Uint16(id[6:]),
			id[8], id[9], id[10], id[11], id[12], id[13], id[14], id[15])
		for _, spelt := range []string{fmt.Sprintf("%X", id[:]), "{" + id.String() + "}", "(" + id.String() + ")", hexList} {
			require.Equal(t, id.String(), StoredID(spelt), spelt)
		}
	})
}

// laterFields returns the fields that a newer Asynq might add, as far as some bytes spell any.
func laterFields(bytes []byte) (fields []byte) {
	for {
		number, kind, length := protowire.ConsumeField(bytes)
		if length < 0 {
			return fields
		}
		if number > FieldHeader && kind != protowire.StartGroupType {
			fields = append(fields, bytes[:length]...)
		}
		bytes = bytes[length:]
	}
}

func FuzzLuaEditsMessagesAsGoReadsThem(f *testing.F) {
	client := redis.NewClient(&redis.Options{Addr: testbed.StartRedis(f).Addr, ReadTimeout: testbed.Timeout})
	f.Cleanup(func() { client.Close() })
	edit := redis.NewScript(lua.Link(`--include message
		-- A damaged message may give anything, but must not hang Redis.
		pcall(edited, ARGV[4], {})
		pcall(user_token, ARGV[4])
		local msg = edited(ARGV[1], { [MSG.payload] = ARGV[2], [MSG.retry] = false, [MSG.retention] = tonumber(ARGV[3]) })
		return { msg, text_field(msg, MSG.type), text_field(msg, MSG.payload), number_field(msg, MSG.retention), user_token(msg) }`).Text)

	fixed := protowire.AppendFixed32(protowire.AppendTag(nil, 17, protowire.Fixed32Type), 0x80808080)
	fixed = protowire.AppendFixed64(protowire.AppendTag(fixed, 18, protowire.Fixed64Type), 1<<63)
	f.Add("Ocr", "in", "scans", "out", uint32(0), []byte(nil))
	f.Add("", "\x00\xff", "", strings.Repeat("\x80", 200), uint32(1<<32-1), []byte(Proto(fixed).Int(16, -1).Text(1<<28, "x")))
	f.Add("ä", strings.Repeat("x", 128), UserTokenHeader, "", uint32(128), []byte("\x12"+strings.Repeat("\xff", 200)))
	f.Fuzz(func(t *testing.T, jobType, payload, token, newPayload string, retention uint32, noise []byte) {
		later := laterFields(noise)
		before := slices.Concat(later, Message{Type: jobType, Payload: payload, UserToken: &token}.Encode("id", "queue"))
		require.Equal(t, Message{Type: jobType, Payload: payload, UserToken: &token}, DecodeMessage(string(before)))
		DecodeMessage(string(noise))

		reply, err := edit.Run(t.Context(), client, nil, string(before), newPayload, retention, noise).Slice()
		require.NoError(t, err)
		require.Equal(t, []any{jobType, newPayload, int64(retention), token}, reply[1:])
		after, kept := strings.CutPrefix(resp.Text(reply, 0), string(later))
		require.True(t, kept, "unknown fields are kept")
		require.Equal(t, Message{Type: jobType, Payload: newPayload, UserToken: &token}, DecodeMessage(after))
		fields := map[protowire.Number]ProtoValue{}
		for number, value := range ProtoFields(after) {
			require.NotContains(t, fields, number)
			fields[number] = value
		}
		require.EqualValues(t, retention, fields[FieldRetention].Int)
		require.NotContains(t, fields, protowire.Number(fieldRetry))
	})
}
