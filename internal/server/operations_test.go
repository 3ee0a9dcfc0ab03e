package server

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fermata/fermata/internal/testkit/ports"
)

func wantMetrics(r *rig, lines ...string) {
	r.t.Helper()
	for _, line := range lines {
		eventually(r.t, "/metrics had "+line, func() bool {
			return strings.Contains(r.want(200, "GET", "/metrics", "", "Authorization", "").body, "\n"+line+"\n")
		})
	}
}

// exercise takes a value, a link and a token through every surface, and returns them.
func exercise(r *rig, headers ...string) (private []string) {
	r.pause("left open")
	link := path.Base(r.pause("confidential", headers...).Form.URL)
	r.want(200, "GET", "/f/"+link, "")
	r.want(200, "POST", "/api/v1/forms/"+link, `{"values":{"reply":"confidential"}}`)
	for _, odd := range []string{"GET //f/", "GET /nowhere/", "POST /mcp/token/", "POST /r/", "CONNECT /f/"} {
		method, prefix, _ := strings.Cut(odd, " ")
		r.call(method, prefix+link, "")
	}
	r.call("CONFIDENTIAL", "/", "")
	return []string{"confidential", "CONFIDENTIAL", link, r.info.AdminToken}
}

func wantAbsent(t *testing.T, where, text string, private []string) {
	t.Helper()
	for _, word := range private {
		if strings.Contains(text, word) {
			t.Errorf("%s holds %q", where, word)
		}
	}
}

func TestMetricsAndLogsTellOfRoutesAndNeverOfLinks(t *testing.T) {
	r := newRig(t, nil)
	private := exercise(r)
	wantMetrics(r,
		`fermata_runs{status="paused"} 1`, `fermata_runs{status="running"} 0`, `fermata_open_forms 1`,
		`fermata_rulesets_out_of_service 0`,
		`fermata_run_transitions_total{status="paused"} 2`, `fermata_run_transitions_total{status="completed"} 1`,
		`fermata_commit_duration_seconds_count 4`, `fermata_commit_failures_total 0`,
		`fermata_relay_lag_commits 0`, `fermata_timer_lag_seconds 0`,
		`fermata_effect_duration_seconds_count{action="publish",outcome="ok"} 1`,
		`fermata_http_requests_total{code="200",method="POST",route="/api/v1/forms/{token}"} 1`,
		`fermata_http_request_duration_seconds_count{method="GET",route="/f/{token}"} 1`,
		`# TYPE go_goroutines gauge`)
	wantAbsent(t, "/metrics", r.call("GET", "/metrics", "").body, private)
	wantAbsent(t, "the log", r.log.String(), private)
	if line := "msg=request method=POST route=/api/v1/forms/{token} status=200"; !strings.Contains(r.log.String(), line) {
		t.Errorf("the log lacks %s", line)
	}
}

func TestRelayLagGrowsWhileNATSIsAway(t *testing.T) {
	r := newRig(t, func(c *Config, _ *limits) { c.NATSURL = "nats://" + ports.Address(t) })
	before, err := r.relay.Lag(t.Context())
	must(t, err)
	r.pause("")
	wantMetrics(r, fmt.Sprint("fermata_relay_lag_commits ", before+1))
}

func TestWhoMayReadMetricsAndProfiles(t *testing.T) {
	const profile = "/debug/pprof/goroutine?debug=1"
	newRig(t, nil).want(404, "GET", profile, "")

	r := newRig(t, func(c *Config, _ *limits) { c.Operations = Operations{MetricsToken: "scraper", Profiling: true} })
	r.want(401, "GET", "/metrics", "", "Authorization", "")
	r.want(200, "GET", "/metrics", "", "Authorization", "bearer scraper")
	r.want(401, "GET", profile, "", "Authorization", "Bearer scraper")
	if got := r.want(200, "GET", profile, ""); !strings.Contains(got.body, "goroutine profile") {
		t.Errorf("got %.200s", got.body)
	}
}

func TestTracesReachACollector(t *testing.T) {
	var received lockedBuffer
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(&received, r.Body) }))
	defer collector.Close()
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.URL)
	t.Setenv("OTEL_SERVICE_NAME", "approvals")
	const callersTrace = "0123456789abcdef"

	r := newRig(t, nil)
	private := exercise(r, "Traceparent", fmt.Sprintf("00-%x-1111111111111111-01", callersTrace))
	r.stop()
	spans := received.String() // protobuf keeps text as it is
	for _, text := range []string{"approvals", "POST /api/v1/rulesets/{name}/runs", "commit", "effect publish", "fermata.run.id"} {
		if !strings.Contains(spans, text) {
			t.Errorf("no span holds %q", text)
		}
	}
	if n := strings.Count(spans, callersTrace); n != 2 {
		t.Errorf("%d spans joined the caller's trace, want the request and its commit", n)
	}
	wantAbsent(t, "a span", spans, private)
}

func TestWhenTracesAreOn(t *testing.T) {
	const endpoint = "EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:1 "
	for variables, want := range map[string]string{
		"":                                       "false <nil>",
		"SERVICE_NAME=a":                         "false <nil>",
		endpoint:                                 "true <nil>",
		"TRACES_EXPORTER=OTLP":                   "true <nil>",
		endpoint + "SDK_DISABLED=True":           "false <nil>",
		endpoint + "TRACES_EXPORTER=none":        "false <nil>",
		"TRACES_EXPORTER=zipkin":                 "false OTEL_TRACES_EXPORTER must",
		endpoint + "EXPORTER_OTLP_PROTOCOL=grpc": "false OTEL_EXPORTER_OTLP_PROTOCOL must",
	} {
		t.Run(variables, func(t *testing.T) {
			for variable := range strings.FieldsSeq(variables) {
				name, value, _ := strings.Cut(variable, "=")
				t.Setenv("OTEL_"+name, value)
			}
			if got := fmt.Sprintln(wantsTraces()); !strings.HasPrefix(got, want) {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}

// issue writes a certificate for a public name and its key to one file, and returns a client that trusts it.
func issue(t *testing.T, file string) *http.Client {
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{DNSNames: []string{"fermata.test"}, NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	text := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	must(t, os.WriteFile(file, text, 0o600))
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(text)
	return &http.Client{Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: "fermata.test"}}}
}

func TestTLSServesLinksAndTakesARenewedCertificate(t *testing.T) {
	file := filepath.Join(t.TempDir(), "both.pem")
	browser := issue(t, file)
	r := newRig(t, func(c *Config, l *limits) {
		c.Operations, l.certificate = Operations{TLSCert: file, TLSKey: file}, 10*time.Millisecond
	})
	link := r.pause("").Form.URL // by the address in server.json, as a command would
	opens := func() bool {
		response, err := browser.Get(link)
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK && response.TLS != nil
	}
	if !opens() {
		t.Fatalf("%s does not open over TLS", link)
	}

	must(t, os.WriteFile(file, []byte("half a renewal"), 0o600))
	eventually(t, "the bad file was reported", func() bool { return strings.Contains(r.log.String(), "last good certificate") })
	if !opens() {
		t.Error("a bad file ended the last good certificate")
	}
	browser = issue(t, file)
	eventually(t, "the new certificate was served", opens)
}
