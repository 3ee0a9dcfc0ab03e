package e2e

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/nats-io/nats.go"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/testkit/binary"
	"github.com/fermata/fermata/internal/testkit/browser"
	"github.com/fermata/fermata/internal/testkit/mailbox"
	"github.com/fermata/fermata/internal/triggers"
)

const (
	pushSecret   = "push-secret-0a1b2c"
	deploySecret = "deploy-secret-3d4e5f"
	chatSecret   = "chat-secret-6a7b8c"
	mailSecret   = "mail-secret-9d0e1f"
	staffSecret  = "staff-password-2a3b4c"
)

func TestADeployIsApprovedByTwoAndSurvivesACrash(t *testing.T) {
	t.Parallel()
	tab, box, hosts := browser.Start(t), mailbox.Start(t, mailbox.Options{User: "fermata", Password: mailSecret}), serveDeployHosts(t)
	s := binary.Serve(t, binary.Options{
		Flags: []string{"--rules", binary.InRepository("examples"), "--mcp", "--smtp", box.URL, "--allow-host", hosts.Listener.Addr().String()},
		Env: []string{
			"FERMATA_SECRET_GITHUB_HOOK=" + pushSecret, "FERMATA_SECRET_DEPLOY_TOKEN=" + deploySecret,
			"FERMATA_SECRET_CHAT_WEBHOOK=" + hosts.URL + "/chat/" + chatSecret, "FERMATA_VAR_DEPLOY_API=" + hosts.URL,
		},
	})
	for _, name := range []string{"dev", "ops", "qa"} {
		add := s.Command("user", "add", name+"@example.com", "--role", "release", "--password-stdin")
		add.Stdin = strings.NewReader(staffSecret)
		same(t, binary.Run(t, add).Code, 0)
	}
	feed := subscribeToEvents(t, s.NATSURL, nats.Token(s.AdminToken))

	run := pushToMain(t, s)
	same(t, pushToMain(t, s), run)
	mail := box.Next(t)
	link := mail.Link()
	same(t, fmt.Sprint(mail.To), "[ops@example.com qa@example.com]")
	same(t, strings.Contains(receiveFrom(t, hosts.chat), link), true)

	same(t, signInAt(tab, link, "dev@example.com"), http.StatusForbidden)
	token := tokenWith(s, "--ruleset", "production_deploy", "--owner", "dev@example.com")
	status, _ := answerOverAPI(s, token.Secret, link, `{"decision": "approve"}`)
	same(t, status, http.StatusForbidden)
	refusal, err := goAgent(t, s.URL+"/mcp", token.Secret).CallTool(t.Context(), &sdk.CallToolParams{
		Name: "submit_form", Arguments: map[string]any{"link": link, "values": map[string]any{"decision": "approve"}},
	})
	noError(t, err)
	same(t, refusal.IsError && strings.Contains(fmt.Sprint(refusal.StructuredContent), "agents_not_allowed"), true)

	for _, approver := range mail.To {
		same(t, len(hosts.deploys), 0)
		tab := browser.Start(t)
		same(t, signInAt(tab, link, approver), http.StatusOK)
		same(t, tab.Press("button[value=approve]"), http.StatusOK)
	}
	cutOff := receiveFrom(t, hosts.deploys)
	feed.until(run, "form.submitted")
	s.Kill()
	printed := s.Log()
	s.Restart()

	same(t, receiveFrom(t, hosts.deploys), cutOff)
	same(t, cutOff.authorization, "Bearer "+deploySecret)
	same(t, strings.HasPrefix(cutOff.key, run), true)
	same(t, outputsOf(t, endedRun(t, s, run)), `completed {"approvers":["ops@example.com","qa@example.com"],"deployed":true}`)
	same(t, len(hosts.deploys), 0)

	published := storedEvents(t, s)
	same(t, s.Stop(), 0)
	for place, text := range map[string]string{
		"NATS": published, "the server's log": printed + s.Log(), "the data folder": dataFolderText(t, s.Dir), "the event log": eventLogText(t, s.Dir),
	} {
		if place != "the server's log" && !strings.Contains(text, run) {
			t.Errorf("%s was not read: it lacks the run's id", place)
		}
		for _, private := range []string{pushSecret, deploySecret, chatSecret, mailSecret, staffSecret, token.Secret, path.Base(link)} {
			if strings.Contains(text, private) {
				t.Errorf("%s holds %q", place, private)
			}
		}
	}
}

type deployRequest struct{ key, authorization, body string }

// deployHosts are a chat, which repeats what it was sent in an error, and a deploy
// service, which never answers its first request.
type deployHosts struct {
	*httptest.Server
	chat    chan string
	deploys chan deployRequest
}

func serveDeployHosts(t *testing.T) deployHosts {
	hosts, routes := deployHosts{chat: make(chan string, 10), deploys: make(chan deployRequest, 10)}, http.NewServeMux()
	routes.HandleFunc("POST /chat/"+chatSecret, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		hosts.chat <- string(body)
		http.Error(w, "cannot post "+string(body)+" to "+r.URL.Path, http.StatusBadRequest)
	})
	var requests atomic.Int32
	routes.HandleFunc("POST /services/shop/deployments", func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		hosts.deploys <- deployRequest{r.Header.Get("Idempotency-Key"), r.Header.Get("Authorization"), string(body)}
		if requests.Add(1) == 1 {
			<-r.Context().Done()
		}
	})
	hosts.Server = httptest.NewServer(routes)
	t.Cleanup(hosts.Close)
	return hosts
}

func receiveFrom[T any](t *testing.T, c <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-c:
	case <-time.After(time.Minute):
		t.Fatal("nothing came")
	}
	return value
}

// pushToMain sends what GitHub would, and returns the run's id.
func pushToMain(t *testing.T, s *binary.Server) string {
	t.Helper()
	const push = `{"ref": "refs/heads/main", "before": "09bd113", "after": "4f2a9c1", "repository": {"name": "shop"},
		"pusher": {"email": "Dev@Example.com"}, "head_commit": {"message": "Fix the basket"}}`
	mac := hmac.New(sha256.New, []byte(pushSecret))
	mac.Write([]byte(push))
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL+"/hooks/production_deploy", strings.NewReader(push))
	noError(t, err)
	request.Header = http.Header{"X-Github-Event": {"push"}, "X-Hub-Signature-256": {"sha256=" + hex.EncodeToString(mac.Sum(nil))}}
	response, err := http.DefaultClient.Do(request)
	noError(t, err)
	defer response.Body.Close()
	same(t, response.StatusCode, http.StatusAccepted)
	var result triggers.WebhookResult
	noError(t, json.NewDecoder(response.Body).Decode(&result))
	return result.RunID
}

// signInAt signs in on a form's page, and gives the status of the form.
func signInAt(tab *browser.Tab, link, email string) int {
	tab.Visit(link)
	tab.Type("[name=email]", email)
	tab.Type("[name=password]", staffSecret)
	return tab.Press("button.primary")
}

// endedRun waits for a run that is under way.
func endedRun(t *testing.T, s *binary.Server, id string) (run runs.Result) {
	t.Helper()
	response, err := (&http.Client{Transport: withBearer(s.AdminToken)}).Get(s.URL + "/api/v1/runs/" + id + "?wait=50")
	noError(t, err)
	defer response.Body.Close()
	noError(t, json.NewDecoder(response.Body).Decode(&run))
	return run
}

// storedEvents reads the event stream from its start to the first completed run.
func storedEvents(t *testing.T, s *binary.Server) string {
	var text strings.Builder
	events := eventStreamOf(t, jetStreamAt(t, s.NATSURL, nats.Token(s.AdminToken)))
	for !strings.Contains(text.String(), "run.completed") {
		m, err := events.Next()
		noError(t, err)
		fmt.Fprintln(&text, m.Subject(), m.Headers(), string(m.Data()))
	}
	return text.String()
}

func dataFolderText(t *testing.T, dir string) string {
	var text strings.Builder
	noError(t, filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(name)
		text.Write(content)
		return err
	}))
	return text.String()
}

// eventLogText gives what compression hides from a search of the file.
func eventLogText(t *testing.T, dir string) string {
	log, err := eventlog.Open(filepath.Join(dir, "fermata.db"), nil)
	noError(t, err)
	defer log.Close()
	commits, err := log.Follow(t.Context(), 0, 1000)
	noError(t, err)
	var text strings.Builder
	for _, c := range commits {
		fmt.Fprintf(&text, "%s %s %s\n", c.Stream, c.Summary, c.Events)
	}
	return text.String()
}
