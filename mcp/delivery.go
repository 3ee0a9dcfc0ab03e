package mcp

import (
	"context"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/workflow/fault"
)

// headerDelivery leads a tool to its request's delivery: within a session, its context is not the request's.
const headerDelivery = "Fermata-Delivery"

// deliveries are a server's POST requests under way.
type deliveries struct {
	last     atomic.Uint64
	byNumber sync.Map
}

// A delivery tells the calls of one request whether their replies were written.
type delivery struct {
	http.ResponseWriter
	// connection ends when the client has gone.
	connection context.Context

	mu sync.Mutex
	// open holds the calls that have not ended, and whether each has its result.
	open map[*runs.Call]bool
	over bool
}

// watch returns the writer for r. After finish, a call that was not replied to counts as lost.
func (all *deliveries) watch(connection context.Context, w http.ResponseWriter, r *http.Request) (_ http.ResponseWriter, finish func()) {
	d, number := &delivery{ResponseWriter: w, connection: connection}, strconv.FormatUint(all.last.Add(1), 10)
	r.Header.Set(headerDelivery, number)
	all.byNumber.Store(number, d)
	return d, func() {
		all.byNumber.Delete(number)
		d.mu.Lock()
		lost := d.open
		d.open, d.over = nil, true
		d.mu.Unlock()
		for call := range lost {
			call.End(false)
		}
	}
}

// of returns the delivery of a call, or nil if it has none or its request is over.
func (all *deliveries) of(req *sdk.CallToolRequest) *delivery {
	if req.Extra == nil {
		return nil
	}
	found, _ := all.byNumber.Load(req.Extra.Header.Get(headerDelivery))
	d, _ := found.(*delivery)
	return d
}

// whileConnected ends a call that has no session when its client goes. For older revisions
// the SDK would let it run on, and hold its request open meanwhile.
func (all *deliveries) whileConnected(ctx context.Context, req *sdk.CallToolRequest) (context.Context, func()) {
	d := all.of(req)
	if d == nil || req.Session.ID() != "" {
		return ctx, func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	detach := context.AfterFunc(d.connection, cancel)
	return ctx, func() {
		detach()
		cancel()
	}
}

func (d *delivery) Unwrap() http.ResponseWriter { return d.ResponseWriter }

// Write looks at the connection first, since a client that has read its reply may close it at once.
func (d *delivery) Write(data []byte) (int, error) {
	connected := d.connection.Err() == nil
	n, err := d.ResponseWriter.Write(data)
	d.mu.Lock()
	defer d.mu.Unlock()
	for call, hasResult := range d.open {
		if hasResult && connected && err == nil {
			delete(d.open, call)
			call.End(true)
		}
	}
	return n, err
}

// expect reports whether the call can still be replied to.
func (d *delivery) expect(call *runs.Call, hasResult bool) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.open == nil {
		d.open = map[*runs.Call]bool{}
	}
	d.open[call] = hasResult
	return !d.over
}

var errStreamBroke = fault.New(fault.Unavailable, "the call was interrupted")

// once does what a resend of the call must not do again, unless it is repeatable anyway.
func (c *call) once(
	ctx context.Context, repeatable bool, do func(context.Context) (*sdk.CallToolResult, error),
) (*sdk.CallToolResult, error) {
	if repeatable {
		return do(ctx)
	}
	d := c.deliveries.of(c.request)
	if d == nil {
		return nil, errStreamBroke
	}
	ctx, begun, err := c.engine.Runs.BeginCall(ctx, c.p, c.request.Params.Name+" "+expr.Text(map[string]any(c.given)))
	if err != nil {
		return nil, err
	}
	if !d.expect(begun, false) {
		begun.End(false)
		return nil, errStreamBroke
	}
	result, err := do(ctx)
	switch {
	case ctx.Err() != nil, fault.Is(err, fault.Unavailable): // the client does not learn what came of it
		begun.End(false)
	case err == nil && begun.Joined() && len(result.Content) > 0:
		if text, ok := result.Content[0].(*sdk.TextContent); ok {
			text.Text = "This call repeats one whose reply was lost, so it was carried out only once. " + text.Text
		}
	}
	d.expect(begun, true)
	return result, err
}
