package ui_test

import (
	"bytes"
	"html"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/internal/testkit"
	"github.com/fermata/fermata/mcp"
	"github.com/fermata/fermata/ui"
	"github.com/fermata/fermata/workflow/access"
)

const markup = `"'></textarea><img src=x onerror=alert(1)><b>x</b>`

// A site is a served engine with the rule sets in testdata.
type site struct {
	t      *testing.T
	engine *services.All
	user   *atomic.Pointer[access.Principal]
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// serve has a stranger at the door.
func serve(t *testing.T) site {
	var sources []string
	for _, path := range must(filepath.Glob("testdata/*.yaml")) {
		sources = append(sources, string(must(os.ReadFile(path))))
	}
	s := serveForAdmin(t, ui.Options{}, sources...)
	s.user.Store(new(access.LinkHolder()))
	return s
}

// serveForAdmin serves under a path, so that a link which ignores the base URL leads nowhere.
func serveForAdmin(t *testing.T, o ui.Options, sources ...string) site {
	s := site{t: t, user: new(atomic.Pointer[access.Principal])}
	s.signInAsAdmin()
	o.DescribeMCP, o.Principal = mcp.Describe, func(*http.Request) access.Principal { return *s.user.Load() }
	s.engine = testkit.ServeUnder(t, "/flows", func(e *services.All) http.Handler { return ui.Handler(e, o) }, sources...)
	return s
}

func (s site) signInAsAdmin() { s.user.Store(new(access.User("admin@example.com", access.AdminRole))) }

func (s site) signIn(email string) { s.user.Store(new(access.User(email))) }

// A run is paused at the form behind its link.
type run struct {
	site
	id, link string
}

func (s site) start(ruleset string, inputs map[string]any) run {
	result := must(s.engine.Runs.Start(s.t.Context(), access.Operator(), runs.StartRequest{Ruleset: ruleset, Inputs: inputs}))
	if result.Form == nil {
		s.t.Fatalf("the run did not pause: %+v", result.Error)
	}
	return run{s, result.RunID, result.Form.URL}
}

func (s site) expense() run {
	return s.start("expense_approval", map[string]any{"employee": "Kim", "amount": 900})
}

func (s site) expired() run {
	r := s.start("signup", map[string]any{"lasts": "1ms"})
	changed, release := s.engine.Runs.RunChanged(r.id)
	defer release()
	if r.result().Status == runs.Paused {
		<-changed
	}
	return r
}

func (r run) result() runs.Result {
	return must(r.engine.Runs.Run(r.t.Context(), access.Operator(), r.id, 0))
}

func (r run) events() int {
	return len(must(r.engine.Runs.Events(r.t.Context(), access.Operator(), r.id, journal.Page{Limit: 1000})).Events)
}

// wantOutputs looks for each fragment in the outputs' JSON.
func (r run) wantOutputs(fragments ...string) {
	r.t.Helper()
	wantText(r.t, expr.Text(r.result().Outputs), fragments...)
}

func wantText(t *testing.T, text string, fragments ...string) {
	t.Helper()
	for _, fragment := range fragments {
		if !strings.Contains(text, fragment) {
			t.Errorf("%q is not in:\n%s", fragment, text)
		}
	}
}

type page struct {
	t      *testing.T
	status int
	header http.Header
	body   string
}

func (s site) send(method, address string, body io.Reader, header ...string) page {
	request := must(http.NewRequestWithContext(s.t.Context(), method, address, body))
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		panic(err)
	}
	defer response.Body.Close()
	return page{s.t, response.StatusCode, response.Header, string(must(io.ReadAll(response.Body)))}
}

func (r run) get() page { return r.send(http.MethodGet, r.link, nil) }

func (r run) post(query string, header ...string) page { return r.postTo("", query, header...) }

func (r run) postTo(suffix, query string, header ...string) page {
	header = append([]string{"Content-Type", "application/x-www-form-urlencoded"}, header...)
	return r.send(http.MethodPost, r.link+suffix, strings.NewReader(query), header...)
}

// upload posts a multipart form, with the contract first.
func (r run) upload(query, filename string, content []byte) page {
	var body bytes.Buffer
	parts := multipart.NewWriter(&body)
	must(must(parts.CreateFormFile("contract", filename)).Write(content))
	for name, texts := range must(url.ParseQuery(query)) {
		must(io.WriteString(must(parts.CreateFormField(name)), texts[0]))
	}
	parts.Close()
	return r.send(http.MethodPost, r.link, &body, "Content-Type", parts.FormDataContentType())
}

func (p page) want(status int, fragments ...string) page {
	p.t.Helper()
	if p.status != status {
		p.t.Fatalf("status %d, want %d:\n%s", p.status, status, p.body)
	}
	wantText(p.t, p.body, fragments...)
	return p
}

func (p page) lacks(fragments ...string) {
	p.t.Helper()
	for _, fragment := range fragments {
		if strings.Contains(p.body, fragment) {
			p.t.Errorf("%q is in:\n%s", fragment, p.body)
		}
	}
}

var hiddenInput = regexp.MustCompile(`<input type="hidden" name="(_[^"]*)" value="([^"]*)"`)

// hidden gives the page's own inputs as a query, to be followed by more.
func (p page) hidden() string {
	inputs := url.Values{}
	for _, match := range hiddenInput.FindAllStringSubmatch(p.body, -1) {
		inputs.Add(match[1], html.UnescapeString(match[2]))
	}
	return inputs.Encode() + "&"
}
