package e2e

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/fermata/fermata/internal/surface/client"
	"github.com/fermata/fermata/internal/testkit/binary"
	"github.com/fermata/fermata/internal/testkit/natsnet"
)

// A pair is two nodes on one NATS server, behind a balancer that never sends two requests in a row to the same one.
type pair struct {
	servers *natsnet.Cluster
	js      jetstream.JetStream
	a, b    *clusterNode
	URL     string
}

func newPair(t *testing.T) *pair {
	p := &pair{servers: natsnet.Start(t, 1)}
	p.js = natsnet.JetStream(t, natsnet.Dial(t, p.servers.Clients().URL()))
	var turn atomic.Int64
	balancer := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.Out.URL.Scheme, r.Out.URL.Host = "http", strings.TrimPrefix([]*clusterNode{p.a, p.b}[turn.Add(1)%2].URL, "http://")
	}})
	t.Cleanup(balancer.Close)
	p.URL = balancer.URL
	return p
}

// start gives the first node a folder, or a new one.
func (p *pair) start(t *testing.T, dir string, flags ...string) *pair {
	flags = append(flags, "--replicas", "1", "--mcp", "--base-url", p.URL)
	p.a, p.b = joinCluster(t, p.servers, dir, flags...), joinCluster(t, p.servers, "", flags...)
	return p
}

// try runs a command that is given NATS and a folder, and that ends by itself.
func (p *pair) try(t *testing.T, dir string, args ...string) binary.Result {
	t.Helper()
	cmd := binary.Command(t, args...)
	cmd.Env = binary.Environ("FERMATA_NATS_URL="+p.servers.Clients().URL(), "FERMATA_DATA="+dir, "FERMATA_LISTEN=127.0.0.1:0")
	process := binary.Start(t, cmd)
	code := process.Wait()
	return binary.Result{Code: code, Stdout: process.Log()}
}

func (p *pair) tryNode(t *testing.T, dir string, flags ...string) binary.Result {
	t.Helper()
	return p.try(t, dir, append([]string{"serve", "--cluster", "--replicas", "1", "--key", clusterKey}, flags...)...)
}

// heldByNATS returns all that the streams hold.
func (p *pair) heldByNATS(t *testing.T) string {
	var all strings.Builder
	for info := range p.js.ListStreams(t.Context()).Info() {
		stream, err := p.js.Stream(t.Context(), info.Config.Name)
		noError(t, err)
		for name, value := range info.Config.Metadata {
			all.WriteString(name + value)
		}
		for next := uint64(1); ; {
			m, err := stream.GetMsg(t.Context(), next, jetstream.WithGetMsgSubject(">"))
			if err != nil {
				break
			}
			all.WriteString(m.Subject + string(m.Data))
			next = m.Sequence + 1
		}
	}
	return all.String()
}

func download(t *testing.T, s *binary.Server, path ...string) string {
	t.Helper()
	content, err := operatorOf(s).Open(t.Context(), client.Route(http.MethodGet, path...))
	noError(t, err)
	defer content.Close()
	text, err := io.ReadAll(content)
	noError(t, err)
	return string(text)
}

// A visitor keeps cookies and follows no redirect, so that each call is one request.
type visitor struct {
	t      *testing.T
	client *http.Client
}

func newVisitor(t *testing.T) visitor {
	jar, err := cookiejar.New(nil)
	noError(t, err)
	return visitor{t, &http.Client{Jar: jar, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}}
}

// send wants a status, and returns where a redirect leads, or else the body.
func (v visitor) send(status int, method, address, mediaType, body string) string {
	v.t.Helper()
	request, err := http.NewRequestWithContext(v.t.Context(), method, address, strings.NewReader(body))
	noError(v.t, err)
	request.Header.Set("Content-Type", mediaType)
	response, err := v.client.Do(request)
	noError(v.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	noError(v.t, err)
	if response.StatusCode != status {
		v.t.Fatalf("%s %s: got %d, want %d\n%s", method, address, response.StatusCode, status, text)
	}
	if status == http.StatusSeeOther {
		return response.Header.Get("Location")
	}
	return string(text)
}

func (v visitor) get(status int, address string) string {
	v.t.Helper()
	return v.send(status, http.MethodGet, address, "", "")
}

func (v visitor) post(status int, address string, values url.Values) string {
	v.t.Helper()
	return v.send(status, http.MethodPost, address, "application/x-www-form-urlencoded", values.Encode())
}
