package server

import (
	"fmt"
	"net/http"
	"testing"
)

func TestOnlyATrustedProxyNamesTheClient(t *testing.T) {
	var proxies Proxies
	must(t, proxies.Set("10.0.0.0/8, ::1"))
	for _, c := range [][3]string{
		{"192.0.2.1:5", "192.0.2.9", "192.0.2.1"},
		{"10.0.0.1:5", "", "10.0.0.1"},
		{"10.0.0.1:5", "unknown", "10.0.0.1"},
		{"[::1]:5", "192.0.2.7, 192.0.2.9:443, 10.1.1.1", "192.0.2.9"},
	} {
		r := &http.Request{RemoteAddr: c[0], Header: http.Header{"X-Forwarded-For": {c[1]}}}
		if got := proxies.clientOf(r).String(); got != c[2] {
			t.Errorf("from %s for %q: got %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestFailedSignInsAreLimitedByNetworkAddress(t *testing.T) {
	r := newRig(t, func(c *Config, _ *limits) { must(t, c.Operations.TrustedProxies.Set("127.0.0.1")) })
	const from, stranger, kim = "X-Forwarded-For", "2001:db8::1", "192.0.2.2"
	signIn := func(status int, address, password string) {
		t.Helper()
		r.want(status, "POST", "/sign-in", "email=kim@example.com&password="+password, from, address, "Content-Type", "application/x-www-form-urlencoded")
	}
	r.want(200, "PUT", "/api/v1/users/kim@example.com", `{"password":"kims-password"}`)
	for i := range 30 {
		r.want(401, "GET", "/api/v1/runs", "", from, fmt.Sprintf("2001:db8::%d", i), "Authorization", "Bearer guess")
	}
	for _, path := range []string{startPath, "/mcp", "/mcp/token/guess"} {
		if r.want(429, "POST", path, "{}", from, stranger, "Authorization", "Bearer guess").header.Get("Retry-After") == "" {
			t.Errorf("%s gives no Retry-After", path)
		}
	}
	r.want(200, "GET", "/api/v1/runs", "", from, stranger)
	r.want(401, "GET", "/api/v1/runs", "", from, stranger, "Authorization", "")
	r.want(401, "GET", "/api/v1/runs", "", from, kim, "Authorization", "Bearer guess")

	for range 10 {
		signIn(401, stranger, "guess")
	}
	signIn(429, stranger, "kims-password")
	signIn(303, kim, "kims-password")
}
