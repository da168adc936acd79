package soap

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/jobgate/jobgate/gateway/limits"
	"github.com/jobgate/jobgate/wsdl"
)

const bufferSize = 32 << 10

// buffers are for writing replies.
var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

func (s *Server) receive(w http.ResponseWriter, r *http.Request, contentType string) (message string, err error) {
	charset, err := wsdl.ParseContentType(r.Header.Get("Content-Type"), contentType)
	if err != nil {
		leaveUnread(w, r)
		return "", err
	}
	switch body, err := limits.ReadBody(w, r, s.requestLimit); {
	case err == nil:
		return charset.Decode(body)
	case errors.Is(err, limits.ErrTooLong):
		return "", fmt.Errorf("%w: more than %d bytes (limits.request)", errTooLong, s.requestLimit)
	case errors.Is(err, limits.ErrBusy):
		return "", err
	default:
		return "", fmt.Errorf("%w: %w", errIncomplete, err)
	}
}

// leaveUnread prepares a refusal. After a short request, which net/http reads to its
// end, the connection stays open for the same call with credentials.
func leaveUnread(w http.ResponseWriter, r *http.Request) {
	if r.ContentLength < 0 || r.ContentLength > bufferSize {
		w.Header().Set("Connection", "close")
	}
}

func send(w http.ResponseWriter, status int, contentType string, reply []byte) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(reply)))
	w.WriteHeader(status)
	control := http.NewResponseController(w)
	for chunk := range slices.Chunk(reply, limits.ChunkSize) {
		_ = control.SetWriteDeadline(time.Now().Add(limits.Timeout))
		if _, err := w.Write(chunk); err != nil {
			return
		}
	}
}

func explain(w http.ResponseWriter, status int, reason string) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	send(w, status, "text/plain; charset=utf-8", []byte(reason+"\n"))
}

func (s *Server) refuse(w http.ResponseWriter, err error) {
	status, reason := s.refusal(err)
	explain(w, status, reason)
}
