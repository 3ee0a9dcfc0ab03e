// Package bridge serves a running server's MCP endpoint to a client that speaks only over standard input and output.
package bridge

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/fermata/fermata/internal/surface/wire"
	"github.com/fermata/fermata/workflow/fault"
)

// Run carries MCP between a client on in and out and the server's endpoint at url,
// until in or ctx ends or the server refuses the token. Messages pass as they are, so
// either revision works and numbers stay exact. It outlasts a restart of the server.
func Run(ctx context.Context, url, token string, in io.Reader, out io.Writer) error {
	life, end := context.WithCancelCause(ctx)
	b := &bridge{url: url, token: token, life: life, end: end, out: out, cancels: map[string]context.CancelFunc{}}
	lines := make(chan []byte)
	go b.read(in, lines)
	for open := true; open; {
		select {
		case line, more := <-lines:
			if open = more; len(line) > 0 {
				b.take(line)
			}
		case <-life.Done():
			open = false
		}
	}
	b.calls.Wait()
	end(nil)
	b.streams.Wait()
	b.leaveSession()
	if err := context.Cause(life); ctx.Err() == nil && !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

type bridge struct {
	url, token string
	life       context.Context
	end        context.CancelCauseFunc
	// calls may finish after the client's input has ended; streams never would.
	calls, streams sync.WaitGroup
	session        sessionState

	mu  sync.Mutex
	out io.Writer
	// cancels ends the request of each call in flight, by its id.
	cancels map[string]context.CancelFunc
}

// A message is one line from the client.
type message struct {
	wire.Envelope
	Params struct {
		Name      string          `json:"name"`
		URI       string          `json:"uri"`
		RequestID json.RawMessage `json:"requestId"`
		Meta      struct {
			Revision string `json:"io.modelcontextprotocol/protocolVersion"`
		} `json:"_meta"`
	} `json:"params"`
	raw []byte
}

func (b *bridge) read(in io.Reader, lines chan<- []byte) {
	defer close(lines)
	for reader := bufio.NewReader(in); ; {
		line, err := reader.ReadBytes('\n')
		select {
		case lines <- bytes.TrimSpace(bytes.TrimPrefix(line, wire.ByteOrderMark)):
		case <-b.life.Done():
			return
		}
		if err != nil {
			return
		}
	}
}

// take keeps the order of what begins a session, and lets calls overlap.
func (b *bridge) take(line []byte) {
	m := message{raw: line}
	_ = json.Unmarshal(line, &m) // the server says what is wrong with it
	if m.Method == wire.MethodCancelled && b.cancel(m.Params.RequestID) && b.session.id() == "" {
		return // without a session, closing the request is how a call is cancelled
	}
	if !m.IsCall() || m.Method == wire.MethodInitialize {
		b.relay(b.life, m)
		return
	}
	ctx, cancel := context.WithCancel(b.life)
	b.mu.Lock()
	b.cancels[string(m.ID)] = cancel
	b.mu.Unlock()
	group := &b.calls
	if m.Method == wire.MethodListen {
		group = &b.streams
	}
	group.Go(func() {
		defer b.cancel(m.ID)
		b.relay(ctx, m)
	})
}

func (b *bridge) cancel(id json.RawMessage) (found bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	cancel, found := b.cancels[string(id)]
	if delete(b.cancels, string(id)); found {
		cancel()
	}
	return found
}

// relay sends a message and passes on what comes back. A call always gets an answer, unless it was cancelled.
func (b *bridge) relay(ctx context.Context, m message) {
	answered := !m.IsCall()
	status, err := b.send(ctx, m, func(reply []byte) {
		var e wire.Envelope
		if json.Unmarshal(reply, &e) == nil && e.Method == "" {
			answered = true
		}
		b.write(reply)
	})
	if err == nil {
		err = fault.New(fault.Unavailable, "the server ended the call without an answer").WithHint(wire.InterruptedHint)
	}
	if (!answered || !json.Valid(m.raw)) && ctx.Err() == nil {
		b.write(wire.ErrorResponse(m.ID, wire.RPCError(jsonrpc.CodeInvalidRequest, fault.From(err))))
	}
	if status == http.StatusUnauthorized {
		b.end(err)
	}
}

func (b *bridge) write(reply []byte) {
	var line bytes.Buffer
	if json.Compact(&line, reply) != nil {
		return // the last part of a stream that was cut
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if _, err := b.out.Write(append(line.Bytes(), '\n')); err != nil {
		b.end(err)
	}
}
