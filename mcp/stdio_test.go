package mcp

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fermata/fermata/examples"
	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/files"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/internal/surface/bridge"
	"github.com/fermata/fermata/internal/surface/wire"
)

// stdio connects a client to serve, and reports what serve returns.
func stdio(t *testing.T, serve func(in io.Reader, out io.Writer) error) (sdk.Transport, <-chan error) {
	near, far := net.Pipe()
	result, done := make(chan error, 1), make(chan struct{})
	go func() {
		defer close(done)
		defer far.Close()
		result <- serve(far, far)
	}()
	t.Cleanup(func() { await(t, "the stdio server to end", done) })
	return &sdk.IOTransport{Reader: near, Writer: near}, result
}

func bridged(t *testing.T, url, secret string) (sdk.Transport, <-chan error) {
	return stdio(t, func(in io.Reader, out io.Writer) error { // only the end of its input ends it
		return bridge.Run(context.WithoutCancel(t.Context()), url+"/mcp", secret, in, out)
	})
}

func TestTheBridgeCarriesCallsAndQuestions(t *testing.T) {
	onBothRevisions(t, func(t *testing.T, s *site) {
		token := s.token(everything, eliciting)
		transport, ended := bridged(t, s.BaseURL(), token.Secret)
		a := connect(t, transport, s.revision, user(new([]string), `{"decision": "approve"}`))
		a.call("expense_approval", `{"employee": "Kim", "amount": 9007199254740993}`).says(`"paid":9007199254740993`)
		s.save(files.Storage, "é.txt", "accent")
		same(t, must(a.read("fermata://storage/é.txt")).Text, "accent")
		_, err := a.read("fermata://nothing")
		wantError(t, err, "no such resource")
		_, err = a.try("nothing", `{}`)
		wantError(t, err, "unknown tool")
		_, err = a.try("save_file", `{"path": "a", "content": %q}`, strings.Repeat("a", host.MaxRequestBytes))
		wantError(t, err, "4 MiB")

		must(s.Identity.RevokeToken(t.Context(), operator, token.ID))
		if _, err = a.try("list_runs", `{}`); err == nil {
			t.Error("a revoked token made a call")
		}
		wantError(t, await(t, "the bridge to end", ended), "token")
	})
}

func TestTheBridgeCarriesNotifications(t *testing.T) {
	onBothRevisions(t, func(t *testing.T, s *site) {
		for _, check := range []func(*testing.T, *site, sdk.Transport){checkListsChange, checkSubscription} {
			transport, _ := bridged(t, s.BaseURL(), s.token(everything).Secret)
			check(t, s, transport)
		}
	})
}

func TestTheBridgeRenewsALostSession(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	var handler atomic.Pointer[Handler]
	handler.Store(NewHandler(s.All, Options{}))
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handler.Load().ServeHTTP(w, r) }))
	t.Cleanup(front.Close)
	transport, _ := bridged(t, front.URL, s.token(everything).Secret)
	onUpdate, updates := signal[*sdk.ResourceUpdatedNotificationRequest]()
	a, run := connect(t, transport, sessionRevision, &sdk.ClientOptions{ResourceUpdatedHandler: onUpdate}), s.pause()
	same(t, a.Subscribe(t.Context(), &sdk.SubscribeParams{URI: "fermata://runs/" + run.RunID}), nil)

	handler.Swap(s.handler).Close()
	a.call("list_runs", `{}`).has("runs.#", "1")
	await(t, "word that the run may have changed meanwhile", updates)
	s.approve(run)
	await(t, "news of the run", updates)
}

func TestTheBridgeAnswersAllThatWasPipedIn(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	pipe := func(url, input string) string {
		var out strings.Builder
		same(t, bridge.Run(t.Context(), url, s.token(plainGrant).Secret, strings.NewReader(input), &out), nil)
		return out.String()
	}
	lines := strings.Split(pipe(s.BaseURL()+"/mcp", "\uFEFF"+initialize+"\r\n\r\nnonsense\r\n"+listTools), "\n")
	parse(t, []byte(lines[0])).has("result.serverInfo.name", "fermata")
	parse(t, []byte(lines[1])).has("error.data.code", "malformed")
	parse(t, []byte(lines[2])).has("id", "1", "result.tools.0.name", "cancel_run")

	gone := httptest.NewServer(nil)
	gone.Close()
	parse(t, []byte(pipe(gone.URL, listTools))).has("id", "1", "error.data.code", "unavailable")
}

func TestAFolderAnswersAllThatWasPipedIn(t *testing.T) {
	t.Parallel()
	root := must(os.OpenRoot(t.TempDir()))
	defer root.Close()
	var out strings.Builder
	same(t, ServeFolder(t.Context(), root, nil, "1", strings.NewReader(initialize+"\n"+listTools+"\n"), &out), nil)
	reply{t: t, text: out.String()}.says("check_ruleset").says("inputSchema")
}

func TestServeFolder(t *testing.T) {
	t.Parallel()
	for _, revision := range []string{sessionRevision, wire.FirstStatelessRevision} {
		t.Run(revision, func(t *testing.T) {
			outside := t.TempDir()
			dir := filepath.Join(outside, "rules")
			write := func(name, content string) {
				same(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700), nil)
				same(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600), nil)
			}
			for _, name := range []string{"expense_approval.yaml", "expense_risk.yaml"} {
				write(name, string(must(examples.Files.ReadFile(name))))
			}
			root := must(os.OpenRoot(dir))
			defer root.Close()
			transport, _ := stdio(t, func(in io.Reader, out io.Writer) error {
				return ServeFolder(t.Context(), root, services.Specs(nil), "1", in, out)
			})
			a := connect(t, transport, revision, nil)
			same(t, a.toolNames(), "[analyze_source check_ruleset compile_ruleset derive_ruleset evaluate_ruleset explain_rule "+
				"get_ruleset list_actions list_rules list_rulesets read_docs scan_files suggest_fix verify_fix]")
			a.call("check_ruleset", `{}`).has("ok", "true")
			a.call("evaluate_ruleset", `{"name": "expense_approval", "inputs": {"employee": "Kim", "amount": 1}}`).has("outputs.paid", "1")
			a.call("evaluate_ruleset", `{"content": %q}`, greet).has("outputs.text", "Hello, you")
			a.call("list_actions", `{}`).says(`"load"`)
			same(t, must(a.ListResources(t.Context(), nil)).Resources[0].URI, "fermata://rulesets/expense_approval")
			_, err := a.read("fermata://runs")
			wantError(t, err, "not_found")

			write("sub/caller.yaml", `{name: caller, rules: [{name: a, do: [{rule: {ruleset: spare}}]}]}`)
			write("sub/spare.yaml", spare)
			a.call("evaluate_ruleset", `{"files": [{"path": "sub/caller.yaml"}]}`).has("status", "completed")

			a.call("list_rules", `{"ruleset": "expense_risk"}`).has("rules.#", "3")
			a.call("explain_rule", `{"id": "medium"}`).has("when", "amount > 100")
			a.call("compile_ruleset", `{"name": "expense_approval"}`).has("bundle.files.#", "2")
			write("sub/rate.yaml", rateTable)
			a.call("check_ruleset", `{"files": [{"path": "sub/rate.yaml"}]}`).has("ok", "false").says("rates.csv")
			write("sub/rates.csv", "tier,then.rate\ngold,2\n")
			a.call("evaluate_ruleset", `{"files": [{"path": "sub/rate.yaml"}]}`).has("outputs.terms.rate", "2")
			a.call("evaluate_ruleset", `{"files": [{"path": "sub/rates.csv"}]}`).refuses("not_found")

			write("../greet.yaml", greet)
			write(".env", "KEY: hidden")
			same(t, os.Symlink("../greet.yaml", filepath.Join(dir, "link.yaml")), nil)
			for _, path := range []string{"../greet.yaml", filepath.Join(outside, "greet.yaml"), "link.yaml", ".env", "sub", "none.yaml"} {
				a.call("check_ruleset", `{"files": [{"path": %q}]}`, path).has("ok", "false").says("cannot be read")
			}
			a.call("get_ruleset", `{"name": "greet"}`).refuses("not_found")

			write("expense_risk.yaml", "name: expense_risk\nrulez: []")
			a.call("check_ruleset", `{}`).has("ok", "false").says("expense_risk.yaml:2:1")
			a.call("list_rulesets", `{}`).has("rulesets.#", "1")
			a.call("evaluate_ruleset", `{"name": "expense_approval"}`).refuses("invalid_ruleset").says("expense_risk")
		})
	}
}
