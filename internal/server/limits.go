package server

import (
	"net/http"
	"strings"
	"time"

	"github.com/fermata/fermata/internal/base/share"
)

// limits bound what clients can hold of the server. Only tests change them.
type limits struct {
	// calls and streams are requests in flight with a credential, and strangers the others. MCP has calls of its own.
	calls, streams, strangers int64
	// bodyBytes and strangerBytes are the memory of their bodies, past the first freeBytes of each.
	bodyBytes, strangerBytes int64
	// header is the time for a request's header, and stall that for any progress after it.
	header, stall time.Duration
	// certificate is how soon a renewed one is served.
	certificate time.Duration
}

var defaultLimits = limits{
	calls: 2048, streams: 1024, strangers: 2048, bodyBytes: 128 << 20, strangerBytes: 32 << 20,
	header: 10 * time.Second, stall: 30 * time.Second, certificate: time.Minute,
}

// lanes keep one kind of request from crowding out the others, and in each a caller gets half of what
// the others leave. Calls that wait for a run cannot fill that either: the engine lets fewer wait.
type lanes struct {
	web, agents, streams, bodies *share.Pool
	strangers                    strangers
}

func newLanes(l limits) *lanes {
	pool := func(size int64) *share.Pool { return share.NewPool(size, share.Half) }
	return &lanes{
		pool(l.calls),
		pool(l.calls),
		pool(l.streams),
		pool(l.bodyBytes),
		strangers{most: l.strangers, mostBytes: l.strangerBytes},
	}
}

// of returns the lane that a request takes once it has shown a credential.
func (l *lanes) of(r *http.Request) *share.Pool {
	switch path := r.URL.Path; {
	case path != "/mcp" && !strings.HasPrefix(path, "/mcp/"):
		return l.web
	case r.Method == http.MethodGet || r.Header.Get("Mcp-Method") == "subscriptions/listen":
		return l.streams
	}
	return l.agents
}
