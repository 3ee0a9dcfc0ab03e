package effect

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var loopback = []string{"127.0.0.1"}

func listen(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

// listenTLS also returns the roots that trust the server.
func listenTLS(t *testing.T, handler http.HandlerFunc) (*httptest.Server, *x509.CertPool) {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	return server, roots
}

// echo answers with the request as one line, or redirects as its query says.
func echo(w http.ResponseWriter, r *http.Request) {
	if to := r.URL.Query().Get("to"); to != "" {
		status, _ := strconv.Atoi(r.URL.Query().Get("status"))
		http.Redirect(w, r, to, status)
		return
	}
	body, _ := io.ReadAll(r.Body)
	line := []string{r.Method, r.RequestURI}
	for _, name := range []string{"Idempotency-Key", "Content-Type", "Authorization", "X-Key", "Referer"} {
		line = append(line, r.Header[name]...)
	}
	fmt.Fprint(w, strings.TrimSpace(strings.Join(append(line, string(body)), " ")))
}

func TestRequests(t *testing.T) {
	server, action := listen(t, echo), HTTP(loopback)
	for want, given := range map[string]params{
		`GET /a?x=1&n=1&n=2&q=a%26b key-1`: {
			"url": server.URL + "/a?x=1", "query": params{"q": "a&b", "n": []any{1, 2}, "none": nil},
		},
		`POST / key-1 application/json {"n":9007199254740993}`: {"url": server.URL, "json": params{"n": json.Number("9007199254740993")}},
		`POST / key-1 application/json false`:                  {"url": server.URL, "json": false},
		`PUT / key-1 application/x-www-form-urlencoded a=b+c`:  {"url": server.URL, "method": "put", "form": params{"a": "b c"}},
		`POST / own text/csv s3 a,b`: {
			"url": server.URL, "body": "a,b", "headers": params{"content-type": "text/csv", "idempotency-key": "own", "x-key": "s3\n"},
		},
		`GET /a%2Fb key-1 Basic dTpw`: {"url": holes("http://u:«p»@" + server.Listener.Addr().String() + "/«a/b»")},
	} {
		same(t, succeed(t, action, given)["body"], want)
	}
	fail(t, action, params{"url": server.URL, "headers": params{"X-Key": "a\r\nAuthorization: b"}}, "invalid_parameters!")
	fail(t, action, params{"url": server.URL, "headers": params{"X Key": "a"}}, "invalid_parameters!")
	fail(t, action, params{"url": server.URL, "json": 1, "body": "a"}, "invalid_parameters!")
}

func TestResponseBodies(t *testing.T) {
	for _, c := range []struct{ mediaType, body, want string }{
		{"application/json", "\uFEFF" + `{"n": 9007199254740993.10}`, `[{"n":9007199254740993.1}]`},
		{"application/problem+json; charset=utf-8", `7`, `[7]`},
		{"text/plain", ` [1]`, `[[1]]`},
		{"text/plain", `7`, `["7"]`},
		{"application/json", `{broken`, `["{broken"]`},
		{"application/json", ``, `[""]`},
		{"text/plain", "a\xff", "[\"a\uFFFD\"]"},
	} {
		server := listen(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", c.mediaType)
			w.WriteHeader(http.StatusCreated)
			fmt.Fprint(w, c.body)
		})
		result := succeed(t, HTTP(loopback), params{"url": server.URL})
		same(t, []any{result["body"]}, c.want)
		same(t, result["status"], "201")
		same(t, result["headers"].(params)["content-type"], c.mediaType)
	}
}

func TestWhichStatusesAreRetried(t *testing.T) {
	server := listen(t, func(w http.ResponseWriter, r *http.Request) {
		status, _ := strconv.Atoi(r.URL.Query().Get("status"))
		w.Header()["Retry-After"] = r.URL.Query()["after"]
		w.WriteHeader(status)
		fmt.Fprint(w, `{"why": "no"}`)
	})
	action := HTTP(loopback)
	for status, want := range map[int]string{
		400: "!", 401: "!", 403: "!", 404: "!", 409: "!", 408: "", 425: "", 429: "", 500: "", 503: "",
	} {
		fail(t, action, params{"url": server.URL, "query": params{"status": status}}, "http_status"+want)
		e := fail(t, action, params{"url": server.URL, "query": params{"status": status, "after": 7}}, "http_status")
		if same(t, e.Body, `{"why":"no"}`); e.Status != status || e.RetryAfter != 7*time.Second {
			t.Errorf("%d: got %+v", status, e)
		}
	}
	_, err := action.Perform(t.Context(), Call{Attempt: 2, Params: params{"url": server.URL + "?status=409"}})
	if e, ok := errors.AsType[*Error](err); !ok || e.Permanent {
		t.Errorf("a conflict with an earlier attempt gave %#v", err)
	}
}

func TestRetryAfterSpellings(t *testing.T) {
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for text, want := range map[string]time.Duration{
		"": 0, "soon": 0, "NaN": 0, "-1": 0, "1.5": 1500 * time.Millisecond, "99999999999999": maxRetryAfter,
		"Thu, 01 Jan 2026 00:02:00 GMT": 2 * time.Minute, "Wed, 31 Dec 2025 00:00:00 GMT": 0,
	} {
		if got := parseRetryAfter(text, now); got != want {
			t.Errorf("%q: got %v, want %v", text, got, want)
		}
	}
}

func TestResponseIsBounded(t *testing.T) {
	server := listen(t, func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.URL.RawQuery)
		fmt.Fprint(w, strings.Repeat("a", size))
	})
	if body := succeed(t, HTTP(loopback), params{"url": server.URL + "?262144"})["body"]; len(body.(string)) != 256<<10 {
		t.Error("the body was cut")
	}
	fail(t, HTTP(loopback), params{"url": server.URL + "?262145"}, "response_too_large!")
}

func TestRedirectsAreBounded(t *testing.T) {
	server := listen(t, func(w http.ResponseWriter, r *http.Request) {
		if left, _ := strconv.Atoi(r.URL.RawQuery); left > 0 {
			http.Redirect(w, r, fmt.Sprint("/?", left-1), http.StatusFound)
		}
	})
	succeed(t, HTTP(loopback), params{"url": server.URL + "?5"})
	fail(t, HTTP(loopback), params{"url": server.URL + "?6"}, "redirect_refused!")
}

func TestLoopbackIsRefusedAlsoByNameAndRedirect(t *testing.T) {
	var reached atomic.Int32
	inner, front := listen(t, func(http.ResponseWriter, *http.Request) { reached.Add(1) }), listen(t, echo)
	fail(t, HTTP(nil), params{"url": inner.URL}, "address_refused!")
	fail(t, HTTP(nil), params{"url": strings.Replace(inner.URL, "127.0.0.1", "localhost", 1)}, "address_refused!")
	e := fail(t, HTTP([]string{front.Listener.Addr().String()}), params{
		"url": front.URL + "?status=302&to=" + inner.URL,
	}, "address_refused!")
	if reached.Load() != 0 || !strings.HasSuffix(e.Message, "--allow-host "+inner.Listener.Addr().String()) {
		t.Errorf("reached %d times: %v", reached.Load(), e)
	}
}

func TestRedirectsKeepSecretsWithTheirHost(t *testing.T) {
	first, other := listen(t, echo), listen(t, echo)
	redirect := func(status int, to string, body any) params {
		return params{"url": first.URL, "query": params{
			"status": status, "to": to,
		}, "json": body, "headers": params{"Authorization": "s1", "X-Key": "s2"}}
	}
	action := HTTP(loopback)
	same(t, succeed(t, action, redirect(307, "/b", 1))["body"], "POST /b key-1 application/json s1 s2 1")
	same(t, succeed(t, action, redirect(302, other.URL, nil))["body"], "GET /")
	same(t, succeed(t, action, redirect(303, other.URL, 1))["body"], "GET /")
	fail(t, action, redirect(307, other.URL, 1), "redirect_refused!")
	fail(t, action, redirect(301, "/b", 1), "redirect_refused!")
	fail(t, action, redirect(302, "file:///a", nil), "redirect_refused!")
	loop := listen(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/", http.StatusFound) })
	fail(t, action, params{"url": loop.URL}, "redirect_refused!")
}

func TestTLSIsVerifiedAndNeverLeft(t *testing.T) {
	server, roots := listenTLS(t, echo)
	fail(t, HTTP(loopback), params{"url": server.URL}, "tls_failed!")
	trusting := newHTTP(loopback, roots)
	same(t, succeed(t, trusting, params{"url": server.URL})["body"], "GET / key-1")
	fail(t, trusting, params{"url": server.URL + "?status=302&to=" + listen(t, echo).URL}, "redirect_refused!")
}

func TestErrorsNeverQuoteThePathOrQuery(t *testing.T) {
	for code, handler := range map[string]http.HandlerFunc{
		"http_status!": http.NotFound,
		"http_timeout": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"connection_failed": func(w http.ResponseWriter, r *http.Request) {
			conn, _, _ := http.NewResponseController(w).Hijack()
			fmt.Fprintf(conn, "HTTP/1.1 %s\r\n\r\n", r.RequestURI)
			conn.Close()
		},
	} {
		server := listen(t, handler)
		given := params{"url": server.URL + "/s3cret?key=s3cret"}
		if code == "http_timeout" {
			given["timeout"] = "20ms"
		}
		if e := fail(t, HTTP(loopback), given, code); strings.Contains(e.Message, "s3cret") || !strings.Contains(e.Message, "127.0.0.1") {
			t.Errorf("%s: %v", code, e)
		}
	}
}

func TestASlowHostDelaysOnlyItsOwnRequests(t *testing.T) {
	const extra = 8
	arrived := make(chan struct{}, maxRequestsPerHost+extra)
	slow := listen(t, func(_ http.ResponseWriter, r *http.Request) {
		arrived <- struct{}{}
		<-r.Context().Done()
	})
	action := HTTP(loopback)
	ctx, cancel := context.WithCancel(t.Context())
	var calls sync.WaitGroup
	defer calls.Wait()
	defer cancel()
	for range maxRequestsPerHost {
		calls.Go(func() {
			if _, err := perform(ctx, action, params{"url": slow.URL}); !errors.Is(err, context.Canceled) {
				t.Errorf("a cancelled request gave %v", err)
			}
		})
		<-arrived
	}
	for range extra {
		fail(t, action, params{"url": slow.URL, "timeout": "10ms"}, "http_timeout")
	}
	succeed(t, action, params{"url": listen(t, echo).URL})
	if len(arrived) > 0 {
		t.Errorf("%d requests went past the bound", len(arrived))
	}
}

func TestOnly303ChangesTheMethod(t *testing.T) {
	server, action := listen(t, echo), HTTP(loopback)
	for _, method := range []string{"POST", "PUT", "PATCH", "DELETE"} {
		for _, status := range []string{"301", "302"} {
			fail(t, action, params{"method": method, "url": server.URL + "?to=/sign-in&status=" + status}, "redirect_refused!")
		}
		same(t, succeed(t, action, params{"method": method, "url": server.URL + "?to=/done&status=303"})["body"], "GET /done key-1")
	}
	fail(t, action, params{"method": "GET", "json": 1, "url": server.URL + "?to=/b&status=302"}, "redirect_refused!")
	nowhere := listen(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusFound) })
	fail(t, action, params{"json": 1, "url": nowhere.URL}, "redirect_refused!")
}

func TestA3xxThatIsNotFollowedFailsARequestThatChangesSomething(t *testing.T) {
	action := HTTP(loopback)
	for _, status := range []int{300, 303, 304, 305, 399} {
		server := listen(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) })
		for _, method := range []string{"POST", "PUT", "PATCH", "DELETE"} {
			fail(t, action, params{"method": method, "url": server.URL}, "http_status!")
		}
		succeed(t, action, params{"url": server.URL})
	}
}
