// Package client calls a running server's JSON API.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/fermata/fermata/workflow/fault"
)

// A Client calls one server with one token. A refusal comes back as a [*fault.Error].
type Client struct {
	// URL has no trailing slash.
	URL, Token string
}

var web = &http.Client{
	Transport: &http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		ResponseHeaderTimeout: 90 * time.Second, // the server waits up to 50 s for a run
	},
	// A redirect would turn a POST into a GET, and perhaps take the token elsewhere.
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// A Request is one call under /api/v1.
type Request struct {
	Method string
	// Path holds the route's segments, unescaped.
	Path []string
	// Query's empty values are left out.
	Query  map[string]string
	Header http.Header
	// Body is sent as it is if it is an [io.Reader], and as JSON otherwise.
	Body any
}

// Route returns a request with a method and a path.
func Route(method string, path ...string) Request { return Request{Method: method, Path: path} }

// With returns r with a body.
func (r Request) With(body any) Request {
	r.Body = body
	return r
}

// Where returns r with a query.
func (r Request) Where(query map[string]string) Request {
	r.Query = query
	return r
}

// Call sends r and decodes the answer, with exact numbers. No content gives the zero T.
func Call[T any](ctx context.Context, c Client, r Request) (T, error) {
	var answer T
	body, err := c.Open(ctx, r)
	if err != nil {
		return answer, err
	}
	defer body.Close()
	decoder := json.NewDecoder(body)
	decoder.UseNumber()
	if err := decoder.Decode(&answer); err != nil && body != http.NoBody {
		return answer, fmt.Errorf("the answer of %s is not Fermata's; check the server's address: %w", c.URL, err)
	}
	return answer, nil
}

// Open sends r and returns the body of a good answer, which the caller closes.
func (c Client) Open(ctx context.Context, r Request) (io.ReadCloser, error) {
	request, err := c.build(ctx, r)
	if err != nil {
		return nil, err
	}
	response, err := c.send(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer response.Body.Close()
		return nil, c.refusal(response)
	}
	return response.Body, nil
}

// ServesMCP reports whether /mcp is on, by a flag or by the stored switch.
func (c Client) ServesMCP(ctx context.Context) (bool, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodHead, c.URL+"/mcp", nil)
	if err != nil {
		return false, err
	}
	response, err := c.send(request)
	if err != nil {
		return false, err
	}
	return response.StatusCode != http.StatusNotFound, response.Body.Close()
}

func (c Client) build(ctx context.Context, r Request) (*http.Request, error) {
	var address strings.Builder
	address.WriteString(c.URL + "/api/v1")
	for _, segment := range r.Path {
		if segment == "" || segment == "." || segment == ".." { // it would name another route
			return nil, fault.New(fault.NotFound, "%q is not a name or an id", segment)
		}
		address.WriteString("/" + url.PathEscape(segment))
	}
	body, raw := r.Body.(io.Reader)
	if !raw && r.Body != nil {
		data, err := json.Marshal(r.Body)
		if err != nil {
			return nil, err
		}
		body = bytes.NewReader(data)
	}
	request, err := http.NewRequestWithContext(ctx, r.Method, address.String(), body)
	if err != nil {
		return nil, err
	}
	query := url.Values{}
	for name, value := range r.Query {
		if value != "" {
			query.Set(name, value)
		}
	}
	request.URL.RawQuery = query.Encode()
	if r.Header != nil {
		request.Header = r.Header.Clone()
	}
	if !raw && r.Body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	return request, nil
}

func (c Client) send(request *http.Request) (*http.Response, error) {
	request.Header.Set("Authorization", "Bearer "+c.Token)
	var sent atomic.Bool
	trace := &httptrace.ClientTrace{WroteHeaders: func() { sent.Store(true) }}
	response, err := web.Do(request.WithContext(httptrace.WithClientTrace(request.Context(), trace)))
	if failure, ok := errors.AsType[*url.Error](err); ok { // its text holds the URL, and so perhaps a link
		hint := `Check that "fermata serve" is running there.`
		if sent.Load() && request.Method != http.MethodGet && request.Method != http.MethodHead {
			hint += " The request may have been carried out, so look before you repeat it."
		}
		return nil, fault.New(fault.Unavailable, "no answer from the server at %s: %v", c.URL, failure.Err).WithHint(hint)
	}
	return response, err
}

func (c Client) refusal(response *http.Response) error {
	var problem struct {
		fault.Error
		Detail string `json:"detail"`
	}
	if json.NewDecoder(response.Body).Decode(&problem) != nil || problem.Code == "" {
		return fault.New(fault.Unavailable, "%s answered %q, which is not an answer of Fermata's API", c.URL, response.Status).
			WithHint("Check the server's address, with its scheme and path.")
	}
	problem.Message = problem.Detail
	if seconds := response.Header.Get("Retry-After"); seconds != "" {
		problem.Hint = "Try again in " + seconds + " s."
	}
	return &problem.Error
}
