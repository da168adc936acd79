package limits

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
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

type piece = [pieceSize]byte

// piecePool avoids the garbage of io.ReadAll, which is three times a body's length.
var piecePool = sync.Pool{New: func() any { return new(piece) }}

// ReadBody returns a request's body, whose memory counts as taken until the reply is sent.
// The error is ErrTooLong, ErrBusy or the connection's, which closes after the reply.
func ReadBody(w http.ResponseWriter, r *http.Request, limit int) (string, error) {
	b := body{conn: connOf(r), control: http.NewResponseController(w)}
	defer func() {
		for _, p := range b.pieces {
			piecePool.Put(p)
		}
	}()
	if err := b.read(r, limit); err != nil {
		// Otherwise net/http would wait for more of the body before it answers.
		w.Header().Set("Connection", "close")
		b.conn.listener.budget.release(&b.conn.reserved)
		return "", err
	}
	b.conn.phase.Store(inHandler)
	var whole strings.Builder
	whole.Grow(b.length)
	for _, p := range b.pieces {
		whole.Write(p[:min(b.length-whole.Len(), pieceSize)])
	}
	return whole.String(), nil
}

type body struct {
	conn    *conn
	control *http.ResponseController
	pieces  []*piece
	length  int
}

func (b *body) read(r *http.Request, limit int) error {
	defer b.conn.holdsMemory.Store(false)
	for more := true; max(r.ContentLength, int64(b.length)) <= int64(limit); {
		if !more {
			return nil
		}
		if b.length == len(b.pieces)*pieceSize {
			if err := b.grow(r, limit); err != nil {
				return err
			}
		}
		n, err := r.Body.Read(b.pieces[len(b.pieces)-1][b.length%pieceSize:])
		if more = !errors.Is(err, io.EOF); more && err != nil {
			return err
		}
		b.length += n
	}
	return ErrTooLong
}

// grow is never called at the body's end, where net/http lifts the read deadline.
// One set after that would cancel the call.
func (b *body) grow(r *http.Request, limit int) error {
	if c := b.conn; b.length > 0 {
		mustWait := !c.listener.budget.tryPiece(&c.reserved, b.length)
		if mustWait {
			c.holdsMemory.Store(false)
			whole := r.ContentLength
			if whole < 0 {
				whole = int64(limit)
			}
			if err := c.listener.budget.awaitWhole(r.Context(), &c.reserved, whole); err != nil {
				return err
			}
		}
		if mustWait || b.length%ChunkSize == 0 {
			c.touch()
			_ = b.control.SetReadDeadline(time.Now().Add(Timeout))
			_ = b.control.SetWriteDeadline(time.Now().Add(writeTimeout))
		}
		c.holdsMemory.Store(true)
	}
	b.pieces = append(b.pieces, piecePool.Get().(*piece))
	return nil
}
