package effect

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/workflow/ruleset"
)

const (
	maxRequestsPerHost = 32
	maxRedirects       = 5
	connectTimeout     = 30 * time.Second
)

// HTTP returns the action http. It refuses loopback, private and link-local
// addresses, except those that allowHosts names as a host, host:port, IP address
// or CIDR range. An entry that fails [CheckAllowHosts] allows nothing.
func HTTP(allowHosts []string) Action { return newHTTP(allowHosts, nil) }

// newHTTP trusts roots, or the system's if that is nil.
func newHTTP(allowHosts []string, roots *x509.CertPool) Action {
	guard, _ := newGuard(allowHosts)
	// There is no proxy, which would dial unguarded, and no HTTP/2, so that
	// bounding connections bounds requests.
	client := &http.Client{CheckRedirect: checkRedirect, Transport: newSendOnce(&http.Transport{
		DialContext:            guard.dial,
		TLSClientConfig:        &tls.Config{RootCAs: roots, ClientSessionCache: tls.NewLRUClientSessionCache(0)},
		TLSHandshakeTimeout:    connectTimeout,
		MaxConnsPerHost:        maxRequestsPerHost,
		MaxIdleConnsPerHost:    maxRequestsPerHost,
		MaxIdleConns:           8 * maxRequestsPerHost,
		MaxResponseHeaderBytes: 64 << 10,
	})}
	return Action{
		EffectSpec: ruleset.EffectSpec{
			Name: "http",
			Description: "Sends an HTTP request. The result has status, headers and body, " +
				"which is parsed if it is JSON. A status of 400 or more is an error.",
			Label:         "HTTP",
			FailsByStatus: true,
			Params: forms.Fields{
				{
					Name: "method", Type: forms.String, Options: []any{"GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"},
					Description: "By default POST with a body, else GET.",
				},
				{
					Name: "url", Type: forms.Text, Required: true,
					Description: "An http or https URL. Holes are escaped, except one that starts it.",
				},
				{Name: "query", Type: forms.Object, Description: "Added to the URL's query. A list repeats its name."},
				{Name: "headers", Type: forms.Object, Description: "Header names and their values."},
				{Name: "json", Type: forms.Any, Description: "A body to send as JSON."},
				{Name: "form", Type: forms.Object, Description: "A body to send URL-encoded."},
				{Name: "body", Type: forms.Text, Description: "A body to send as it is."},
				{Name: "timeout", Type: forms.String, Description: "Bounds one attempt, as in 10s. The run's budget always applies."},
			},
			Check: checkHTTP,
		},
		Destination: hostOf,
		Perform:     func(ctx context.Context, call Call) (any, error) { return performHTTP(ctx, client, call) },
	}
}

func hostOf(call Call) (host string, atOnce int) {
	target, err := buildURL(call.parts("url"))
	if err != nil { // which the attempt then reports
		return "", 0
	}
	return target.Scheme + "://" + strings.ToLower(target.Host), maxRequestsPerHost
}

func checkHTTP(params map[string]*expr.Template) error {
	if err := checkOneBody(func(name string) bool { return params[name] != nil }); err != nil {
		return err
	}
	if t := params["timeout"]; t != nil && len(t.Holes()) == 0 {
		if _, err := parseTimeout(expr.Join(sampleParts(t))); err != nil {
			return err
		}
	}
	if t := params["url"]; t != nil {
		if parts := sampleParts(t); len(parts) > 0 && !parts[0].Hole {
			_, err := buildURL(parts)
			return err
		}
	}
	return nil
}

func parseTimeout(text string) (time.Duration, error) {
	timeout, err := expr.ParseDuration(text)
	if err != nil || timeout == 0 {
		return 0, invalid("timeout must be a duration above zero, such as 10s")
	}
	return timeout, nil
}

func performHTTP(ctx context.Context, client *http.Client, call Call) (any, error) {
	attempt := ctx
	if text := call.text("timeout"); text != "" {
		timeout, err := parseTimeout(text)
		if err != nil {
			return nil, err
		}
		var cancel context.CancelFunc
		attempt, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	request, err := buildRequest(attempt, call)
	if err != nil {
		return nil, err
	}
	result, err := exchange(client, request, call)
	switch {
	case err == nil:
		return result, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case attempt.Err() != nil:
		return nil, &Error{Code: "http_timeout", Message: request.URL.Host + " did not answer within " + call.text("timeout")}
	}
	return nil, explainHTTP(request.URL.Host, err)
}

// checkRedirect keeps what the author wrote, which may hold secrets, with the host that it was written for.
func checkRedirect(next *http.Request, via []*http.Request) error {
	first, last, status := via[0], via[len(via)-1], next.Response.StatusCode
	refuse := func(why string) error {
		return permanent("redirect_refused", "%s redirects %s", last.URL.Host, why)
	}
	next.Header.Del("Referer")
	switch {
	case len(via) > maxRedirects:
		return refuse("too many times")
	case next.URL.Scheme != "https" && (next.URL.Scheme != "http" || last.URL.Scheme == "https"):
		return refuse("to a URL that is not https")
	case status != http.StatusSeeOther && next.Method != last.Method:
		return refuse(fmt.Sprintf("with %d, which would turn the %s into a GET; check the URL and the credentials", status, last.Method))
	case status != http.StatusSeeOther && hasBody(last) && !hasBody(next):
		return refuse(fmt.Sprintf("with %d, which would drop the request's body; use the new URL", status))
	case sameHost(first.URL, next.URL):
		return nil
	case hasBody(next):
		return refuse("the request's body to another host, " + next.URL.Host + "; use the new URL")
	}
	next.Header = http.Header{"User-Agent": {userAgent}}
	return nil
}

func hasBody(r *http.Request) bool { return r.Body != nil && r.Body != http.NoBody }

func sameHost(a, b *url.URL) bool { return strings.EqualFold(a.Host, b.Host) }

// explainHTTP names the host and the cause. net/http's own errors may quote the
// path and the query, which may hold secrets.
func explainHTTP(host string, err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	if explained := explainConnection(host, err); explained != nil {
		return explained
	}
	if errors.Is(err, http.ErrSchemeMismatch) {
		return permanent("tls_failed", "%s does not speak https", host)
	}
	return &Error{Code: "connection_failed", Message: host + " gave no whole and valid HTTP response"}
}
