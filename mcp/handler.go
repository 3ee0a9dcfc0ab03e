package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/internal/surface/wire"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// closeGrace is how long calls in flight may take to answer once the handler closes.
const closeGrace = 2 * time.Second

// Options configure a [Handler]. The zero value works.
type Options struct {
	// Version is what clients are told of the server's version.
	Version string
	// AllowedHosts are host names, beside localhost and that of the engine's base
	// URL, that a request's Host and Origin headers may hold.
	AllowedHosts []string
	// ResourceMetadataURL, if set, describes /mcp to a client that must begin OAuth.
	// The rest of a group's path is appended.
	ResourceMetadataURL string
	// ClusterKey is set, to the same secret, on each of several nodes that share a client's
	// requests. It signs what a client must send back, and no request then belongs to a session.
	ClusterKey []byte
}

// A Handler serves streamable HTTP at /mcp, /mcp/group/NAME, /mcp/token/SECRET
// and /mcp/token/SECRET/group/NAME.
type Handler struct {
	engine  *services.All
	options Options
	hosts   hosts
	routes  *http.ServeMux
	servers *servers

	// Revisions before 2026-07-28 get notifications only within a session; that one has none.
	stateful, stateless, plain http.Handler

	mu     sync.Mutex
	closed bool
	calls  sync.WaitGroup
}

type serverKey struct{}

// NewHandler returns the MCP endpoint of an engine. Close it before the engine.
func NewHandler(e *services.All, o Options) *Handler {
	h := &Handler{
		engine:    e,
		options:   o,
		hosts:     knownHosts(e.BaseURL(), o.AllowedHosts),
		routes:    http.NewServeMux(),
		servers:   newServers(e, o),
		stateful:  transport(sdk.StreamableHTTPOptions{}),
		stateless: transport(sdk.StreamableHTTPOptions{Stateless: true}),
		plain:     transport(sdk.StreamableHTTPOptions{Stateless: true, JSONResponse: true}),
	}
	serve := func(w http.ResponseWriter, r *http.Request) {
		if id, err := h.serve(w, r); err != nil {
			h.refuse(w, r, id, err)
		}
	}
	for _, path := range []string{"/mcp", "/mcp/group/{group}", "/mcp/token/{secret}", "/mcp/token/{secret}/group/{group}"} {
		h.routes.HandleFunc(path, serve)
		h.routes.HandleFunc(path+"/{$}", serve)
	}
	h.routes.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		h.refuse(w, r, nil, fault.New(fault.NotFound, "there is no MCP endpoint at this path").WithHint("Use /mcp or /mcp/group/NAME."))
	})
	return h
}

func transport(o sdk.StreamableHTTPOptions) http.Handler {
	o.DisableLocalhostProtection = true // it would refuse a reverse proxy on the same host; see hosts
	o.PropagateRequestCancellation = true
	o.MaxRequestBodyBytes = host.MaxRequestBytes
	return sdk.NewStreamableHTTPHandler(func(r *http.Request) *sdk.Server {
		return r.Context().Value(serverKey{}).(*server).sdk
	}, &o)
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) { h.routes.ServeHTTP(w, r) }

// Close refuses new requests, gives calls in flight a moment to answer, and ends
// every stream and session. An HTTP server cannot shut down while they are open.
func (h *Handler) Close() {
	h.mu.Lock()
	h.closed = true
	h.mu.Unlock()
	late := time.AfterFunc(closeGrace, h.servers.close)
	h.calls.Wait()
	late.Stop()
	h.servers.close()
}

// serve returns a refusal, if any, with the id of the JSON-RPC call that it answers.
func (h *Handler) serve(w http.ResponseWriter, r *http.Request) (json.RawMessage, error) {
	if err := h.hosts.check(r); err != nil {
		return nil, err
	}
	p, err := h.authenticate(r)
	if err != nil {
		return nil, err
	}
	sent, err := wire.Peek(w, r)
	if err != nil {
		return nil, err
	}
	for range sent.Calls() {
		if err := h.engine.Identity.Charge(p); err != nil {
			return sent.ID(), err
		}
	}
	if !h.admit() {
		return sent.ID(), errShuttingDown
	}
	if r.Method == http.MethodGet || sent.Has(wire.MethodListen) {
		h.calls.Done() // a stream never finishes by itself
	} else {
		defer h.calls.Done()
	}
	return sent.ID(), h.dispatch(w, r, p, sent)
}

func (h *Handler) admit() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.closed {
		h.calls.Add(1)
	}
	return !h.closed
}

func (h *Handler) authenticate(r *http.Request) (p access.Principal, err error) {
	if secret := r.PathValue("secret"); secret != "" {
		p, err = h.engine.Identity.AuthenticateURL(r.Context(), secret)
	} else {
		p, err = h.engine.Identity.Authenticate(r.Context(), cmp.Or(bearer(r), r.Header.Get("X-API-Key")))
	}
	switch group := r.PathValue("group"); {
	case err != nil:
		return p, err
	case p.Kind != access.KindAgent:
		return p, fault.New(fault.Unauthorized, "MCP does not take the admin token").
			WithHint("Make a connection token with: fermata token create NAME --all-rulesets")
	case group != "":
		return h.engine.Identity.Narrow(r.Context(), p, group)
	}
	return p, nil
}

func bearer(r *http.Request) string {
	if scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(secret)
	}
	return ""
}

// dispatch hands the request to the principal's server, for as long as that lives.
func (h *Handler) dispatch(w http.ResponseWriter, r *http.Request, p access.Principal, sent wire.Envelopes) error {
	if h.options.ClusterKey != nil { // the tool may have just been published on another node
		if err := h.engine.Ping(r.Context()); err != nil {
			return err
		}
	}
	s, release, err := h.servers.acquire(r.Context(), p, r.PathValue("group"))
	if err != nil {
		return err
	}
	defer release()
	ctx, cancel := s.within(context.WithValue(r.Context(), serverKey{}, s))
	defer cancel()
	connection, r := r.Context(), r.Clone(ctx)
	if r.Method == http.MethodPost {
		var finish func()
		w, finish = s.deliveries.watch(connection, w, r)
		defer finish()
	}

	next := h.stateless
	switch id := r.Header.Get(wire.HeaderSession); {
	case r.Header.Get(wire.HeaderVersion) >= wire.FirstStatelessRevision, h.options.ClusterKey != nil:
	case id != "":
		leave, err := s.sessions.enter(s, id)
		if err != nil {
			return err
		}
		defer leave()
		next = h.stateful
	case sent.Has(wire.MethodInitialize):
		next = h.stateful
	}
	if next == h.stateless && (!sent.NeedStream() || !strings.Contains(strings.Join(r.Header.Values("Accept"), ","), wire.EventStream)) {
		// JSON is cheaper than a stream. A script gets it whatever else its HTTP client put in.
		r.Header.Set("Accept", "*/*")
		r.Header.Set("Content-Type", wire.JSONType)
		next = h.plain
	}
	next.ServeHTTP(w, r)
	return nil
}

// refuse answers with the refusal's HTTP status and a JSON-RPC error.
func (h *Handler) refuse(w http.ResponseWriter, r *http.Request, id json.RawMessage, err error) {
	refusal := report(h.engine.Logger(), err)
	if refusal.Status() == http.StatusUnauthorized {
		challenge := `Bearer realm="fermata"`
		if h.options.ResourceMetadataURL != "" && r.PathValue("secret") == "" {
			challenge += fmt.Sprintf(", resource_metadata=%q",
				h.options.ResourceMetadataURL+strings.TrimPrefix(r.URL.EscapedPath(), "/mcp"))
		}
		w.Header().Set("WWW-Authenticate", challenge)
	}
	if refusal.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(refusal.RetryAfter.Seconds()))))
	}
	w.Header().Set("Content-Type", wire.JSONType)
	w.WriteHeader(refusal.Status())
	_, _ = w.Write(wire.ErrorResponse(id, wire.RPCError(jsonrpc.CodeInvalidRequest, refusal)))
}
