package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"html"
	"mime/multipart"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/oauth2"

	"github.com/fermata/fermata/internal/base/cluster"
	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/testkit/binary"
)

const filingRules = `{name: filing, expose: [note], inputs: {note: {}}, rules: [{do: [
  {human: {fields: {paper: {type: file}, sum: {type: number, required: true}}, into: a}},
  {log: {message: filed, attach: "{{ a.paper }}"}}]}]}`

func TestAnyNodeServesAnyStep(t *testing.T) {
	t.Parallel()
	p := newPair(t).start(t, "", "--rules", binary.InRepository("examples"))
	p.b.Publish(filingRules)
	p.checkLink(t)
	p.checkMCP(t)
	p.checkSession(t)
	p.checkOAuth(t)
	p.checkFilesAndErasure(t)
	p.checkTrigger(t)
	p.checkSecrets(t)
	for _, node := range []*clusterNode{p.a, p.b} {
		noErrorsLogged(t, node.Server)
		same(t, strings.Contains(node.Log(), "cannot delete"), false)
	}
	p.checkRevoking(t)
}

func inputOf(t *testing.T, page, name string) string {
	t.Helper()
	found := regexp.MustCompile(`name="` + regexp.QuoteMeta(name) + `" value="([^"]*)"`).FindStringSubmatch(page)
	if found == nil {
		t.Fatalf("there is no input %s in\n%s", name, page)
	}
	return html.UnescapeString(found[1])
}

func (p *pair) checkLink(t *testing.T) {
	v, run := newVisitor(t), largeExpense(p.a.Server)
	answer := url.Values{"_submission": {inputOf(t, v.get(http.StatusOK, run.Form.URL), "_submission")}, "decision": {"approve"}, "amount": {"750"}}
	v.post(http.StatusOK, run.Form.URL, answer)
	v.post(http.StatusOK, run.Form.URL, answer) // a repeat
	v.get(http.StatusGone, run.Form.URL)
	v.get(http.StatusGone, run.Form.URL)
	same(t, outputsOf(t, binary.JSON[runs.Result](p.b.Server, "runs", "show", run.RunID)), `completed {"approved":true,"paid":750}`)
	same(t, strings.Count(p.a.Run("runs", "log", run.RunID), "form.submitted"), 1)
}

func (p *pair) checkMCP(t *testing.T) {
	token := tokenWith(p.a.Server, "--all-rulesets", "--elicit")
	connect := func(revision string) *sdk.ClientSession {
		user := func(context.Context, *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
			return &sdk.ElicitResult{Action: "accept", Content: map[string]any{"decision": "approve", "amount": 700}}, nil
		}
		session, err := sdk.NewClient(&sdk.Implementation{Name: "e2e", Version: "1"}, &sdk.ClientOptions{ElicitationHandler: user}).Connect(t.Context(),
			&sdk.StreamableClientTransport{Endpoint: p.URL + "/mcp", HTTPClient: &http.Client{Transport: withBearer(token.Secret)}},
			&sdk.ClientSessionOptions{ProtocolVersion: revision})
		noError(t, err)
		t.Cleanup(func() { _ = session.Close() })
		return session
	}
	expense := map[string]any{"employee": "Kim", "amount": 900}
	same(t, outputsOf(t, runOverMCP(t, connect("2026-07-28"), "expense_approval", expense)), `completed {"approved":true,"paid":700}`)

	older := connect("2025-11-25") // which has no session in a cluster, so it gets the link in place of a question
	run := runOverMCP(t, older, "expense_approval", expense)
	runOverMCP(t, older, "submit_form", map[string]any{"link": run.Form.URL, "values": map[string]any{"decision": "approve", "amount": 750}})
	same(t, outputsOf(t, runOverMCP(t, older, "get_run", map[string]any{"run_id": run.RunID})), `completed {"approved":true,"paid":750}`)

	p.a.Publish(`{name: brand_new, rules: [{do: [{stop: {}}]}]}`)
	same(t, runOverMCP(t, goAgent(t, p.b.URL+"/mcp", token.Secret), "brand_new", nil).Status, runs.Completed)
}

const password = "a long password"

// signIn makes an administrator, who chooses a password and then signs in with it.
func (p *pair) signIn(t *testing.T, email string) visitor {
	v, form := newVisitor(t), url.Values{"email": {email}, "password": {password}}
	link := binary.JSON[identity.SavedUser](p.a.Server, "user", "add", email, "--role", "admin").PasswordURL
	newVisitor(t).post(http.StatusSeeOther, link, form)
	v.post(http.StatusSeeOther, p.URL+"/sign-in", form)
	return v
}

func (p *pair) checkSession(t *testing.T) {
	v := p.signIn(t, "kim@example.com")
	v.get(http.StatusOK, p.URL+"/runs")
	v.get(http.StatusOK, p.URL+"/runs")

	site, err := url.Parse(p.URL)
	noError(t, err)
	cookies := v.client.Jar.Cookies(site)
	v.post(http.StatusSeeOther, p.URL+"/sign-out", nil)
	v.client.Jar.SetCookies(site, cookies)
	v.get(http.StatusUnauthorized, p.URL+"/runs")
}

func (p *pair) checkOAuth(t *testing.T) {
	v, verifier := p.signIn(t, "lee@example.com"), oauth2.GenerateVerifier()
	var registered struct {
		ID string `json:"client_id"`
	}
	reply := v.send(http.StatusCreated, http.MethodPost, p.URL+"/oauth/register", "application/json", `{"redirect_uris": ["editor://callback"]}`)
	noError(t, json.Unmarshal([]byte(reply), &registered))
	config := oauth2.Config{ClientID: registered.ID, Endpoint: oauth2.Endpoint{
		AuthURL: p.URL + "/oauth/authorize", TokenURL: p.URL + "/oauth/token", AuthStyle: oauth2.AuthStyleInParams,
	}}
	consent := config.AuthCodeURL("state", oauth2.S256ChallengeOption(verifier))
	back, err := url.Parse(v.post(http.StatusSeeOther, consent, url.Values{
		"_ticket": {inputOf(t, v.get(http.StatusOK, consent), "_ticket")}, "decision": {"allow"}, "name": {"Editor"}, "all_rulesets": {"true"},
	}))
	noError(t, err)
	first, err := config.Exchange(t.Context(), back.Query().Get("code"), oauth2.VerifierOption(verifier))
	noError(t, err)
	refresh := config.TokenSource(t.Context(), &oauth2.Token{RefreshToken: first.RefreshToken})
	second, err := refresh.Token()
	noError(t, err)

	agent := visitor{t, &http.Client{Transport: withBearer(second.AccessToken)}}
	agent.get(http.StatusOK, p.URL+"/api/v1/rulesets")
	v.post(http.StatusOK, p.URL+"/oauth/revoke", url.Values{"token": {second.RefreshToken}})
	agent.get(http.StatusUnauthorized, p.URL+"/api/v1/rulesets")
}

func (p *pair) checkFilesAndErasure(t *testing.T) {
	const private = "Zq81Xw-Kv"
	v, run := newVisitor(t), binary.JSON[runs.Result](p.a.Server, "run", "filing", "note="+private)
	paper := strings.Repeat(private, 50_000) // several of NATS's chunks
	var body strings.Builder
	form := multipart.NewWriter(&body)
	part, err := form.CreateFormFile("paper", "paper.txt")
	noError(t, err)
	_, err = part.Write([]byte(paper))
	noError(t, err)
	noError(t, form.Close())
	page := v.send(http.StatusUnprocessableEntity, http.MethodPost, run.Form.URL, form.FormDataContentType(), body.String())
	v.post(http.StatusOK, run.Form.URL, url.Values{"_kept.paper": {inputOf(t, page, "_kept.paper")}, "sum": {"1"}})
	for _, node := range []*clusterNode{p.a, p.b} {
		same(t, download(t, node.Server, "runs", run.RunID, "files", "paper.txt") == paper, true)
	}
	binary.Start(t, p.b.Command("tail", "--from", "start")).Await(run.RunID + ` +filing +run.completed`)
	same(t, strings.Contains(p.heldByNATS(t), private), true)

	p.b.Run("runs", "erase", run.RunID)
	for _, node := range []*clusterNode{p.a, p.b} {
		failsSaying(t, node.Try("runs", "show", run.RunID), "not_found")
		same(t, strings.Contains(node.Run("runs", "list"), run.RunID), false)
	}
	until(t, "NATS has dropped the run, its events and its file", func() bool { return !strings.Contains(p.heldByNATS(t), private) })

	same(t, p.a.Stop(), 0)
	p.a.Run("compact")
	p.a.Run("verify")
	same(t, filesHolding(t, p.a.Dir, private), "")
	p.a.Restart()
	p.a.Run("form", "submit", largeExpense(p.b.Server).Form.URL, "decision=approve")
}

func (p *pair) checkTrigger(t *testing.T) {
	const source = `{name: on_order, %s rules: [{do: [{stop: {}}]}]}`
	orders, err := p.js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "ORDERS", Subjects: []string{"orders.>"}})
	noError(t, err)
	p.a.Publish(fmt.Sprintf(source, "triggers: [{nats: {subject: orders.new}}],"))
	p.a.Await("a trigger listens through a stream")
	p.b.Await("a trigger listens through a stream")
	for range 10 {
		_, err := p.js.Publish(t.Context(), "orders.new", nil)
		noError(t, err)
	}
	until(t, "every order is taken", func() bool {
		consumer := <-orders.ListConsumers(t.Context()).Info()
		return consumer != nil && consumer.AckFloor.Stream == 10 && consumer.NumAckPending == 0
	})
	same(t, len(binary.JSON[runs.RunPage](p.b.Server, "runs", "list", "--ruleset", "on_order").Runs), 10)

	onFiles := filepath.Join(t.TempDir(), "on_files.yaml")
	noError(t, os.WriteFile(onFiles, fmt.Appendf(nil, source, `triggers: [{nats: {subject: "$O.`+cluster.Bucket+`.C.>"}}],`), 0o600))
	failsSaying(t, p.a.Try("publish", onFiles), "the server's own files")

	p.b.Publish(fmt.Sprintf(source, ""))
	until(t, "the consumer is gone", func() bool { return <-orders.ListConsumers(t.Context()).Info() == nil })
}

func (p *pair) checkRevoking(t *testing.T) {
	token := tokenWith(p.a.Server, "--all-rulesets")
	agent := visitor{t, &http.Client{Transport: withBearer(token.Secret)}}
	agent.get(http.StatusOK, p.b.URL+"/api/v1/rulesets")
	p.a.Run("token", "revoke", token.ID)
	agent.get(http.StatusUnauthorized, p.b.URL+"/api/v1/rulesets")

	// A node that cannot hear of it must not admit the token either.
	token = tokenWith(p.a.Server, "--all-rulesets")
	agent.client.Transport = withBearer(token.Secret)
	agent.get(http.StatusOK, p.b.URL+"/api/v1/rulesets")
	person := p.signIn(t, "noor@example.com")
	p.b.links.Cut()
	p.a.Run("token", "revoke", token.ID)
	agent.get(http.StatusServiceUnavailable, p.b.URL+"/api/v1/rulesets")
	person.get(http.StatusServiceUnavailable, p.b.URL+"/runs")
	person.post(http.StatusServiceUnavailable, p.b.URL+"/sign-out", nil)
	p.b.links.Mend()
	until(t, "the node serves again", func() bool { return p.b.Try("rulesets", "list").Code == 0 })
	agent.get(http.StatusUnauthorized, p.b.URL+"/api/v1/rulesets")
}

func (p *pair) checkSecrets(t *testing.T) {
	run, token := largeExpense(p.a.Server), tokenWith(p.b.Server, "--all-rulesets")
	held := p.heldByNATS(t)
	same(t, strings.Contains(held, run.RunID) && strings.Contains(held, token.ID), true)
	for _, secret := range []string{clusterKey, strings.Repeat("\x5a", 32), p.a.AdminToken, token.Secret, path.Base(run.Form.URL), password} {
		if strings.Contains(held, secret) {
			t.Errorf("NATS holds %q", secret)
		}
	}
}
