package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/nats-io/nats.go"

	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/testkit/binary"
	"github.com/fermata/fermata/internal/testkit/browser"
	"github.com/fermata/fermata/internal/testkit/node"
)

const answeredRunEvents = "run.started form.opened form.submitted run.completed"

func TestAnAgentAsksAndAPersonAnswers(t *testing.T) {
	t.Parallel()
	tab, s := browser.Start(t), binary.Examples(t)
	feed, token := subscribeToEvents(t, s.NATSURL, nats.Token(s.AdminToken)), tokenWith(s, "--ruleset", "expense_approval")
	agent := goAgent(t, s.URL+"/mcp", token.Secret)
	run := runOverMCP(t, agent, "expense_approval", map[string]any{"employee": "Kim Unexposed", "amount": 900})

	same(t, tab.Visit(run.Form.URL), http.StatusOK)
	same(t, strings.Contains(tab.Text(), "Pay 900 to Kim Unexposed?"), true)
	tab.Type("[name=reason]", "No receipt")
	same(t, tab.Press("button[value=reject]"), http.StatusOK)

	same(t, outputsOf(t, runOverMCP(t, agent, "get_run", map[string]any{"run_id": run.RunID})), `completed {"approved":false,"paid":0}`)
	same(t, feed.until(run.RunID, "run.completed"), answeredRunEvents)
	same(t, tab.Visit(run.Form.URL), http.StatusGone)
	for _, private := range []string{path.Base(run.Form.URL), token.Secret, s.AdminToken, "Unexposed", "No receipt"} {
		if strings.Contains(feed.bodies.String()+s.Log(), private) {
			t.Errorf("the events or the server's log hold %q", private)
		}
	}
}

func TestAnAgentAnswersAfterACrash(t *testing.T) {
	t.Parallel()
	s := binary.Examples(t)
	feed, token := subscribeToEvents(t, s.NATSURL, nats.Token(s.AdminToken)), tokenWith(s, "--ruleset", "expense_approval")
	run := largeExpense(s)
	feed.until(run.RunID, "form.opened")

	s.Restart()
	feed.connect(s.NATSURL, nats.Token(s.AdminToken))
	agent := node.Connect(t, node.SDK, s.URL+"/mcp", token.Secret)
	var form struct {
		Title  string
		Fields []struct{ Name, Value any }
	}
	agent.Call("read_form", map[string]any{"link": run.Form.URL}, &form)
	same(t, fmt.Sprint(form), "{Pay 900 to Kim? [{amount 900} {reason <nil>} {decision <nil>}]}")
	agent.Call("submit_form", map[string]any{"link": run.Form.URL, "values": map[string]any{"decision": "approve", "amount": 750}}, nil)

	same(t, outputsOf(t, binary.JSON[runs.Result](s, "runs", "show", run.RunID)), `completed {"approved":true,"paid":750}`)
	same(t, feed.until(run.RunID, "run.completed"), answeredRunEvents)
}

func TestOneOfFiftyRacingAnswersIsAccepted(t *testing.T) {
	t.Parallel()
	s := binary.Examples(t)
	token, run := tokenWith(s, "--ruleset", "expense_approval").Secret, largeExpense(s)
	agent, link := goAgent(t, s.URL+"/mcp", token), run.Form.URL
	surfaces := []func(amount int) (accepted, usedUp bool){
		func(amount int) (bool, bool) {
			status, _ := answerOnPage(link, fmt.Sprint("decision=approve&amount=", amount))
			return status == http.StatusOK, status == http.StatusGone
		},
		func(amount int) (bool, bool) {
			status, body := answerOverAPI(s, token, link, fmt.Sprintf(`{"decision": "approve", "amount": %d}`, amount))
			return status == http.StatusOK, status == http.StatusGone && strings.Contains(body, "used_up")
		},
		func(amount int) (bool, bool) {
			result, err := agent.CallTool(t.Context(), &sdk.CallToolParams{Name: "submit_form", Arguments: map[string]any{
				"link": link, "values": map[string]any{"decision": "approve", "amount": amount},
			}})
			text, _ := json.Marshal(result)
			return err == nil && !result.IsError, strings.Contains(string(text), "used_up")
		},
	}
	var racers sync.WaitGroup
	start, winners := make(chan struct{}), make(chan int, 50)
	for amount := range cap(winners) {
		racers.Go(func() {
			<-start
			if accepted, usedUp := surfaces[amount%len(surfaces)](amount); accepted {
				winners <- amount
			} else if !usedUp {
				t.Errorf("answer %d was not told that the link is used", amount)
			}
		})
	}
	close(start)
	racers.Wait()
	if len(winners) != 1 {
		t.Fatalf("%d answers were accepted", len(winners))
	}
	same(t, outputsOf(t, binary.JSON[runs.Result](s, "runs", "show", run.RunID)), fmt.Sprintf(`completed {"approved":true,"paid":%d}`, <-winners))
	same(t, strings.Count(s.Run("runs", "log", run.RunID), "form.submitted"), 1)
}

func TestBehindAProxyWithAPath(t *testing.T) {
	t.Parallel()
	tab := browser.Start(t)
	for name, stripped := range map[string]string{"kept": "", "stripped": "/tools/fermata"} {
		t.Run(name, func(t *testing.T) {
			proxy := httptest.NewUnstartedServer(nil)
			base := "http://" + proxy.Listener.Addr().String() + "/tools/fermata"
			s := binary.Examples(t, "--base-url", base+"/")
			target, err := url.Parse(s.URL)
			noError(t, err)
			mux := http.NewServeMux()
			mux.Handle("/tools/fermata/", http.StripPrefix(stripped, httputil.NewSingleHostReverseProxy(target)))
			mux.HandleFunc("/", func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s is outside the base URL", r.URL) })
			proxy.Config.Handler = mux
			proxy.Start()
			t.Cleanup(proxy.Close)

			agent := goAgent(t, base+"/mcp", tokenWith(s, "--all-rulesets").Secret)
			run := runOverMCP(t, agent, "expense_approval", map[string]any{"employee": "Kim", "amount": 900})
			same(t, strings.HasPrefix(run.Form.URL, base+"/f/"), true)
			tab := tab.NewTab(t)
			tab.Visit(run.Form.URL)
			same(t, browser.Run(tab, chromedp.Evaluate[bool]("document.styleSheets[0].cssRules.length > 0")), true)
			same(t, tab.Press("button[value=approve]"), http.StatusOK)
			shown := binary.JSON[runs.Result](s, "runs", "show", run.RunID, "--server", base, "--token", s.AdminToken)
			same(t, outputsOf(t, shown), `completed {"approved":true,"paid":900}`)
		})
	}
}
