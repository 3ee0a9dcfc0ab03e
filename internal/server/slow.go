package server

import (
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/fermata/fermata/internal/base/host"
)

const (
	// slowestUpload is the lowest average, in bytes a second, that a body may arrive at.
	slowestUpload = 4 << 10
	// writeStep is what a client must read within each stall time.
	writeStep = 64 << 10
)

// A meteredBody pays for the bytes that arrive, not those announced, and earns time with them.
type meteredBody struct {
	io.ReadCloser
	response *exchange
	stall    time.Duration

	read int64
	err  error
	// waiting is set during a read, and whole once the last has returned.
	waiting, whole atomic.Bool
}

func (b *meteredBody) Read(p []byte) (n int, err error) {
	if b.err != nil { // a deadline set now would end the call that is being served
		return 0, b.err
	}
	if b.read > 0 { // until then the server's ReadTimeout holds
		earned := time.Duration(b.read)*time.Second/slowestUpload - time.Since(b.response.began)
		b.setDeadline(time.Now().Add(b.stall + min(0, earned)))
	}
	b.waiting.Store(true)
	if refusal := b.response.pass.refusal.Load(); refusal != nil { // any later one interrupts the read
		b.err = refusal
	} else {
		n, b.err = b.ReadCloser.Read(p)
	}
	b.waiting.Store(false)
	b.whole.Store(errors.Is(b.err, io.EOF))
	// What is longer than a request may be is a file, and goes to disk as it arrives.
	owed := min(int64(n), max(0, host.MaxRequestBytes-b.read))
	b.read += int64(n)
	if err := b.response.pass.Spend(owed); err != nil {
		n, b.err = 0, err
	}
	return n, b.err
}

// interrupt ends a read that is under way.
func (b *meteredBody) interrupt() {
	if b.waiting.Load() {
		b.setDeadline(time.Now())
	}
}

func (b *meteredBody) setDeadline(t time.Time) {
	_ = http.NewResponseController(b.response).SetReadDeadline(t) // if it fails, so does the read
}

// An impatientListener drops clients that stop reading. A time-out on the whole
// response would not do: a call may wait 50 s for its run, and a stream has no end.
type impatientListener struct {
	net.Listener
	stall time.Duration
}

func (l impatientListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &impatientConn{conn.(*net.TCPConn), l.stall}, nil
}

type impatientConn struct {
	*net.TCPConn
	stall time.Duration
}

func (c *impatientConn) Write(p []byte) (written int, _ error) {
	for step := range slices.Chunk(p, writeStep) {
		_ = c.SetWriteDeadline(time.Now().Add(c.stall)) // if it fails, so does the write
		n, err := c.TCPConn.Write(step)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}
