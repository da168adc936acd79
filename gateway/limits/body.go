package limits

import (
	"errors"
	"io"
	"net/http"
	"time"
)

var (
	// ErrTooLong is the refusal of a request past its limit.
	ErrTooLong = errors.New("the request is too long")
	// ErrBusy is the refusal of a request that waited for memory in vain.
	ErrBusy = errors.New("too many long requests at once; try again")
)

// pieceSize is the unit in which a body takes memory. The first piece is not counted.
const pieceSize = 16 << 10

// ReadBody returns a request's body, whose memory counts as taken until the reply is sent.
// The error is ErrTooLong, ErrBusy or the connection's, which closes after the reply.
func ReadBody(w http.ResponseWriter, r *http.Request, limit int) (string, error) {
	c := connOf(r)
	defer c.holdsMemory.Store(false)
	body, err := io.ReadAll(&meteredBody{w: w, r: r, conn: c, limit: int64(limit), allowed: pieceSize})
	if err != nil {
		// Otherwise net/http would wait for more of the body before it answers.
		w.Header().Set("Connection", "close")
		c.listener.budget.release(&c.reserved)
		return "", err
	}
	c.phase.Store(inHandler)
	return string(body), nil
}

// meteredBody takes memory from the budget as a body's bytes come.
type meteredBody struct {
	w    http.ResponseWriter
	r    *http.Request
	conn *conn

	limit, length, allowed int64
}

func (b *meteredBody) Read(p []byte) (int, error) {
	if b.r.ContentLength > b.limit {
		return 0, ErrTooLong
	}
	if b.length == b.allowed {
		if err := b.allowPiece(); err != nil {
			return 0, err
		}
	}
	n, err := b.r.Body.Read(p[:min(int64(len(p)), b.allowed-b.length)])
	if b.length += int64(n); b.length > b.limit {
		return 0, ErrTooLong
	}
	return n, err
}

// allowPiece is never called at the body's end, where net/http lifts the read deadline.
// One set after that would cancel the call.
func (b *meteredBody) allowPiece() error {
	c, budget := b.conn, b.conn.listener.budget
	mustWait := !budget.tryPiece(&c.reserved, b.length)
	if mustWait {
		c.holdsMemory.Store(false)
		whole := b.r.ContentLength
		if whole < 0 {
			whole = b.limit
		}
		if err := budget.awaitWhole(b.r.Context(), &c.reserved, whole); err != nil {
			return err
		}
	}
	if mustWait || b.length%ChunkSize == 0 {
		c.touch()
		control := http.NewResponseController(b.w)
		_ = control.SetReadDeadline(time.Now().Add(Timeout))
		_ = control.SetWriteDeadline(time.Now().Add(writeTimeout))
	}
	c.holdsMemory.Store(true)
	b.allowed += pieceSize
	return nil
}
