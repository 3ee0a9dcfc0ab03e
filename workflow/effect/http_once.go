package effect

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
	"time"
)

// idleTimeout is shorter than servers keep a connection, since a request that
// crosses the server's hanging up cannot be told from one that was read.
const idleTimeout = time.Second

var errAlreadySent = errors.New("the request was already sent")

type writtenKey struct{}

// sendOnce keeps a transport from repeating a request that changes something. Left
// alone, it sends any with an Idempotency-Key again when a reused connection breaks.
type sendOnce struct{ transport *http.Transport }

func newSendOnce(transport *http.Transport) sendOnce {
	transport.IdleConnTimeout = idleTimeout
	// Proxy is the one hook that is asked before each try, and that can refuse it.
	transport.Proxy = func(request *http.Request) (*url.URL, error) {
		if written, ok := request.Context().Value(writtenKey{}).(*atomic.Bool); ok && written.Load() {
			return nil, errAlreadySent
		}
		return nil, nil
	}
	return sendOnce{transport}
}

func (s sendOnce) RoundTrip(request *http.Request) (*http.Response, error) {
	switch request.Method {
	case http.MethodGet, http.MethodHead, http.MethodOptions:
		return s.transport.RoundTrip(request)
	}
	var written atomic.Bool
	ctx := httptrace.WithClientTrace(request.Context(), &httptrace.ClientTrace{WroteHeaders: func() { written.Store(true) }})
	return s.transport.RoundTrip(request.WithContext(context.WithValue(ctx, writtenKey{}, &written)))
}
