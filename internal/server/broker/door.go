package broker

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// maxUnkeptBytes is how far one publisher may run ahead of [Config.Keep].
	maxUnkeptBytes = 1 << 20
	// stallTimeout drops a client that has stopped reading, as the server itself would.
	stallTimeout = 10 * time.Second
	// lastWords is how long the door goes on reading what was sent before it shut.
	lastWords = time.Second
)

// A door carries the clients' connections to the server. NATS has no hook between taking
// a message and confirming it, so that is done here; see [Config.Keep].
type door struct {
	listener net.Listener
	server   keptServer

	shutting         context.Context
	shut             context.CancelFunc
	readers, clients sync.WaitGroup
}

func openDoor(listener net.Listener, server keptServer) *door {
	d := &door{listener: listener, server: server}
	d.shutting, d.shut = context.WithCancel(context.Background())
	d.readers.Go(func() {
		for {
			client, err := listener.Accept()
			switch {
			case errors.Is(err, net.ErrClosed):
				return
			case err != nil: // out of file descriptors, say
				time.Sleep(50 * time.Millisecond)
			default:
				d.readers.Add(1)
				d.clients.Go(func() { d.carry(client.(*net.TCPConn)) })
			}
		}
	})
	return d
}

func (d *door) carry(client *net.TCPConn) {
	defer client.Close()
	inner, err := d.server.InProcessConn()
	if err != nil {
		d.readers.Done()
		return
	}
	defer inner.Close()
	go func() {
		defer d.readers.Done()
		defer context.AfterFunc(d.shutting, func() {
			_ = client.CloseRead()
			_ = client.SetReadDeadline(time.Now().Add(lastWords))
		})()
		_, _ = io.Copy(inner, client)
		// An empty write returns when the server reads again, having dealt with all the rest.
		_ = inner.SetWriteDeadline(time.Now().Add(lastWords))
		_, _ = inner.Write(nil)
		if d.shutting.Err() == nil { // or else the client still gets the last events
			_ = inner.Close()
		}
	}()
	if _, err := io.Copy(impatient{client}, inner); err != nil {
		// The client is gone or stalled, but what it has sent still counts.
		_ = client.CloseWrite()
		_ = client.CloseRead()
		_, _ = io.Copy(io.Discard, inner)
	}
}

// stopReading returns once the server has all that the clients have sent.
func (d *door) stopReading() {
	_ = d.listener.Close()
	d.shut()
	d.readers.Wait()
}

type impatient struct{ conn net.Conn }

func (w impatient) Write(p []byte) (int, error) {
	_ = w.conn.SetWriteDeadline(time.Now().Add(stallTimeout))
	return w.conn.Write(p)
}

// A keptServer makes connections that confirm nothing before it is kept.
type keptServer struct {
	connect func() (net.Conn, error)
	keep    func() error
}

func (s keptServer) InProcessConn() (net.Conn, error) {
	if err := s.keep(); err != nil {
		return nil, err
	}
	conn, err := s.connect()
	if err != nil {
		return nil, err
	}
	return &keptConn{Conn: conn, keep: s.keep}, nil
}

type keptConn struct {
	net.Conn
	keep func() error
	// publishes is never wrongly false. It spares a mere subscriber the waiting.
	publishes atomic.Bool
	tail      []byte
	unkept    int
}

// Read holds back whatever the server says to a publisher, since it may be a pong or an acknowledgement.
func (c *keptConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 && c.publishes.Load() {
		if err := c.keep(); err != nil {
			return 0, err
		}
	}
	return n, err
}

func (c *keptConn) Write(p []byte) (int, error) {
	if !c.publishes.Load() {
		text := bytes.ToUpper(append(c.tail, p...))
		c.publishes.Store(bytes.Contains(text, []byte("PUB")))
		c.tail = bytes.Clone(text[max(0, len(text)-len("PU")):])
	}
	n, err := c.Conn.Write(p)
	if c.unkept += n; err == nil && c.unkept >= maxUnkeptBytes {
		c.unkept, err = 0, c.keep()
	}
	return n, err
}
