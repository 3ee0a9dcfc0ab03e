package server

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/ruleset"
)

// Each marker is planted inside a longer value, so that it outlasts escaping and cutting.
const (
	inSecretField  = "zqfieldqz"
	inServerSecret = "zqserverqz"
	inUnexposedKey = "zqprivateqz"
	inExposedKey   = "zqpublicqz"
)

func planted(marker string, n int) string { return fmt.Sprintf(`A&"%d %s/é+1`, n, marker) }

// readings is a text and what its base64 decodes to, in lower case.
type readings []byte

// readingsOf goes over megabytes, for which a regular expression is too slow.
func readingsOf(text string) readings {
	const shortestStretch = 12
	outsideBase64 := func(c rune) bool {
		return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && c != '+' && c != '/'
	}
	all, decoded := []byte(text), map[string]bool{}
	for stretch := range strings.FieldsFuncSeq(text, outsideBase64) {
		if len(stretch) < shortestStretch || decoded[stretch] {
			continue
		}
		decoded[stretch] = true
		for skip := range 4 {
			all, _ = base64.RawStdEncoding.AppendDecode(append(all, '\n'), []byte(stretch[skip:])) // a cut end loses only itself
		}
	}
	for i, c := range all {
		if 'A' <= c && c <= 'Z' {
			all[i] += 'a' - 'A'
		}
	}
	return all
}

// find also finds a marker that is reversed, and gives what surrounds it.
func (r readings) find(marker string) string {
	reversed := []byte(marker)
	slices.Reverse(reversed)
	if i := max(bytes.Index(r, []byte(marker)), bytes.Index(r, reversed)); i >= 0 {
		return strings.ToValidUTF8(string(r[max(0, i-300):min(len(r), i+50)]), "?")
	}
	return ""
}

func TestAMarkerIsFoundInEachDisguise(t *testing.T) {
	value := planted(inSecretField, 1)
	encoded := base64.StdEncoding.EncodeToString([]byte(value))
	for _, text := range []string{value, strings.ToUpper(value), "zqdleifqz", encoded, "é a" + encoded, "ab" + encoded, "abc" + encoded} {
		if seen := readingsOf(text); seen.find(inSecretField) == "" || seen.find(inServerSecret) != "" {
			t.Errorf("%s is read as %q", text, seen)
		}
	}
}

// An author draws rule sets that pass values through every kind of action. The key shown is exposed
// and logged, and never takes an unexposed value. The key kept takes any.
type author struct {
	*rand.Rand
	echo string
}

func (a author) oneOf(choices ...string) string { return choices[a.IntN(len(choices))] }

// value draws an expression that gives text.
func (a author) value(key string, depth int) string {
	sources := []string{"pw", "open", "shown", "card.number", "rows[0].pin", "rows[1].who"}
	if key == "kept" {
		sources = append(sources, "private", "private", "kept")
	}
	if depth == 0 {
		return a.oneOf(sources...)
	}
	wrap := a.oneOf("X + Y", "X.upperAscii()", "X.reverse()", "X.substring(1)", "to_json({'a': X, 'b': [Y]})", "[X, Y][1]",
		"{'a': X}.a", "(size(X) > 3 ? Y : 'no')", "[X, Y].map(v, v + '!').join(' ')", "string(rows.filter(r, r.who != X))", "to_json({X: 1})", "X")
	return "(" + strings.NewReplacer("X", a.value(key, depth-1), "Y", a.value(key, depth-1)).Replace(wrap) + ")"
}

func (a author) step() string {
	key := a.oneOf("shown", "kept")
	call := a.oneOf(
		`url: "ECHO/@@?q=HOLE"`, `url: "ECHO/@@", json: {a: "HOLE", b: ["Bearer HOLE"]}`, `url: "ECHO/@@", form: {a: "HOLE"}`,
		`url: "ECHO/@@", headers: {X-Key: "Bearer HOLE"}`, `url: "http://u:HOLE@HOST/@@"`)
	call = strings.Replace(call, "HOLE", a.oneOf("HOLE", "HOLE", "{{ secrets.KEY }}"), 1)
	step := a.oneOf(
		`{set: {KEY: "HOLE"}}`, `{set: {KEY: "x HOLE y HOLE"}}`, `{set: {tmp: {a: ["HOLE"]}, KEY: "{{ string(tmp) }}"}}`,
		`{each: {in: "[EXPR, EXPR]", as: tmp, do: [{wait: {for: 1ms}}, {set: {KEY: "{{ tmp }}"}}]}}`,
		`{table: {hit: collect, into: tmp, rows: [{then: "HOLE"}, {then: {a: "HOLE"}}]}}, {set: {KEY: "{{ string(tmp) }}"}}`,
		`{rule: {ruleset: inner, with: {given: "HOLE"}, into: tmp}}, {set: {KEY: "{{ tmp.back }}"}}`,
		`{rule: {ruleset: inner, with: {count: "HOLE"}}, on_error: [{set: {KEY: "{{ error.message }}"}}, {resume: {}}]}`,
		`{http: {`+strings.Replace(call, "@@", "ok", 1)+`, into: tmp}}, {set: {KEY: "{{ string(tmp.body) }}"}}`,
		`{http: {`+strings.Replace(call, "@@", "refuse", 1)+`}, on_error: [{set: {KEY: "{{ string(error) }}"}}, {resume: {}}]}`,
		`{receive: {send: [{http: {url: "ECHO/call-back", query: {link: "{{ link }}"}, json: {a: "HOLE"}}}], into: tmp}}, {set: {KEY: "{{ tmp.a }}"}}`,
		`{human: {title: "Is HOLE right?", description: "HOLE", into: tmp, fields: {
			word: {type: text, label: "HOLE", value: "HOLE"}, code: {secret: true}}}}, {set: {KEY: "{{ tmp.word }}{{ tmp.code }}"}}`,
		`{check: {assert: "false", severity: info, message: "Mind HOLE", fix: "HOLE"}}`,
		`{log: {message: "{{ shown }}"}}`)
	step = strings.NewReplacer("ECHO", a.echo, "HOST", strings.TrimPrefix(a.echo, "http://"), "KEY:", key+":", "HOLE", "{{ EXPR }}").Replace(step)
	for strings.Contains(step, "EXPR") {
		step = strings.Replace(step, "EXPR", a.value(key, a.IntN(3)), 1)
	}
	// Echoes of echoes would grow without end.
	return step + fmt.Sprintf(`, {set: {%s: "{{ pw }}"}, when: size(%[1]s) > 2000}`, key)
}

func (a author) ruleset(name string) ruleset.File {
	var rules []string
	for range 6 {
		rules = append(rules, `{when: "kept != pw + private", do: [`+a.step()+`]}`)
	}
	rules = append(rules, `{do: [`+a.oneOf(`{stop: {}}`, `{stop: {}}`, `{fail: "{{ kept }} {{ shown }}"}`)+`]}`)
	return ruleset.File{Path: name + ".yaml", Content: fmt.Appendf(nil, `{name: %s, expose: [shown, open, pw, card, rows],
		inputs: {pw: {secret: true}, open: {}, private: {}, card: {type: object, fields: {number: {secret: true}}},
			rows: {type: list, items: {type: object, fields: {who: {}, pin: {secret: true}}}}},
		outputs: {shown: {type: text}, kept: {type: text}},
		rules: [{do: [{set: {shown: "{{ open }}", kept: "{{ private }}", tmp: null}}]}, %s]}`, name, strings.Join(rules, ",\n"))}
}

const innerRuleset = `{name: inner, inputs: {given: {type: text}, count: {type: number}}, outputs: {back: {type: text}},
	rules: [{do: [{set: {back: "({{ given }})"}}]}]}`

// echo repeats all of a request, as it came and as it reads.
func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	if link := r.URL.Query().Get("link"); link != "" {
		if response, err := http.Post(link, "application/json", strings.NewReader(string(body))); err == nil {
			response.Body.Close()
		}
		return
	}
	if r.URL.Path == "/refuse" {
		w.WriteHeader(http.StatusBadRequest)
	}
	var parsed any
	_ = json.Unmarshal(body, &parsed) // it stays null unless the body is JSON
	_, password, _ := r.BasicAuth()
	_ = json.NewEncoder(w).Encode([]any{r.RequestURI, r.URL.Query(), r.Header["X-Key"], r.Header["Authorization"], password, string(body), parsed})
}

// A reader is someone who looks at runs, with all that they have seen.
type reader struct {
	*rig
	name    string
	headers []string
	seen    strings.Builder
}

func (r *reader) get(paths ...string) {
	for _, path := range paths {
		r.seen.WriteString("\n" + path + " " + r.call("GET", path, "", r.headers...).body)
	}
}

func (r *reader) rpc(method string, params map[string]any) {
	body, err := json.Marshal(map[string]any{"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
	must(r.t, err)
	r.seen.WriteString("\n" + method + " " + r.want(200, "POST", "/mcp", string(body), r.headers...).body)
}

func (r *reader) tool(name string, arguments map[string]any) {
	r.rpc("tools/call", map[string]any{"name": name, "arguments": arguments})
}

func (r *reader) readRun(id string) {
	run := "/api/v1/runs/" + id
	r.get(run, run+"/detail", run+"/events?limit=1000", run+"/test", "/api/v1/runs", "/api/v1/forms")
	if r.name == "the operator" {
		return
	}
	r.tool("get_run", map[string]any{"run_id": id})
	r.rpc("resources/read", map[string]any{"uri": "fermata://runs/" + id})
	r.rpc("resources/read", map[string]any{"uri": "fermata://runs/" + id + "/log?limit=1000"})
}

func TestNoReaderFindsAPlantedValue(t *testing.T) {
	far := httptest.NewServer(http.HandlerFunc(echo))
	defer far.Close()
	r := newRig(t, func(c *Config, _ *limits) {
		c.AllowHosts, c.Secrets = []string{far.Listener.Addr().String()}, map[string]string{"KEY": planted(inServerSecret, 0)}
	})
	ctx, e, operator := t.Context(), r.engine, access.Operator()
	withToken := func(name string) (*reader, access.Principal) {
		token, err := e.Identity.CreateToken(ctx, operator, identity.TokenRequest{Name: name, Rate: new(0), Grant: access.Grant{AllRulesets: true, Logs: access.Read}})
		must(t, err)
		p, err := e.Identity.Authenticate(ctx, token.Secret)
		must(t, err)
		return &reader{rig: r, name: name, headers: []string{"Authorization", "Bearer " + token.Secret}}, p
	}
	starter, agent := withToken("the starter")
	onlooker, _ := withToken("another token")
	_, err := e.Identity.SaveUser(ctx, operator, "root@example.com", identity.UserRequest{Roles: []string{"admin"}, Password: "a long passphrase"})
	must(t, err)
	session, err := e.Identity.SignIn(ctx, "root@example.com", "a long passphrase")
	must(t, err)
	api := &reader{rig: r, name: "the operator"}
	console := &reader{rig: r, name: "the console", headers: []string{"Authorization", "", "Cookie", "fermata_session=" + session.Secret}}
	conn, err := nats.Connect(r.info.NATSURL, nats.Token(r.info.AdminToken))
	must(t, err)
	defer conn.Close()
	events, err := conn.SubscribeSync("fermata.events.>")
	must(t, err)
	must(t, conn.Flush())
	feed := &reader{name: "NATS"}

	drawn := make([]ruleset.File, 40)
	for seed := range drawn {
		drawn[seed] = author{rand.New(rand.NewPCG(uint64(seed), 12)), far.URL}.ruleset(fmt.Sprint("drawn_", seed))
	}
	_, err = e.Catalog.Publish(ctx, operator, append(drawn, ruleset.File{Path: "inner.yaml", Content: []byte(innerRuleset)})...)
	must(t, err)
	for seed, file := range drawn {
		name := fmt.Sprint("drawn_", seed)
		run, err := e.Runs.Start(ctx, agent, runs.StartRequest{Ruleset: name, Inputs: map[string]any{
			"pw": planted(inSecretField, 1), "open": planted(inExposedKey, 2), "private": planted(inUnexposedKey, 3),
			"card": map[string]any{"number": planted(inSecretField, 4)},
			"rows": []any{map[string]any{"who": "Kim", "pin": planted(inSecretField, 5)}, map[string]any{"who": "Lee"}},
		}})
		for ; err == nil && !run.Status.Ended(); run, err = e.Runs.Run(ctx, operator, run.RunID, 0) {
			if run.Form == nil {
				_, err = e.Runs.Run(ctx, operator, run.RunID, 20*time.Millisecond)
				must(t, err)
				continue
			}
			link := path.Base(run.Form.URL)
			console.get("/f/"+link, "/inbox/all")
			api.get("/api/v1/forms/" + link)
			starter.tool("read_form", map[string]any{"link": link})
			onlooker.readRun(run.RunID)
			answer := runs.Submission{Values: map[string]any{"code": planted(inSecretField, 6)}}
			_, err = e.Runs.Submit(ctx, access.User("root@example.com", "admin"), link, answer)
			must(t, err)
		}
		must(t, err)
		if run.Error != nil && run.Error.Code != "failed" {
			t.Fatalf("seed %d ends early: %+v\n%s", seed, run.Error, file.Content)
		}
		for _, who := range []*reader{api, starter, onlooker} {
			who.readRun(run.RunID)
		}
		page := "/runs/" + run.RunID
		console.get(page, page+"/events.csv", page+"/events.jsonl", "/inbox/answered", "/runs")
		for number := 3; number < 20; number += 4 {
			console.get(fmt.Sprint(page, "/events/", number))
		}
		for ended := false; !ended; {
			m, err := events.NextMsg(20 * time.Second)
			must(t, err)
			feed.seen.Write(m.Data)
			ended = strings.HasSuffix(m.Subject, name+".run."+string(run.Status))
		}
		for who, private := range map[*reader]bool{api: true, console: true, starter: true, onlooker: false, feed: false} {
			seen := who.seen.String()
			read := readingsOf(seen)
			for marker, allowed := range map[string]bool{inSecretField: false, inServerSecret: false, inUnexposedKey: private} {
				if found := read.find(marker); found != "" && !allowed {
					t.Fatalf("seed %d: %s sees %s in\n%s\n\n%s", seed, who.name, marker, found, file.Content)
				}
			}
			if !strings.Contains(seen, inExposedKey) || private && who != starter && !strings.Contains(seen, inUnexposedKey) {
				t.Fatalf("seed %d: %s does not see what they should:\n%.2000s", seed, who.name, seen)
			}
			who.seen.Reset()
		}
	}
	logged := readingsOf(r.log.String() + r.want(200, "GET", "/metrics", "").body)
	for _, marker := range []string{inSecretField, inServerSecret, inUnexposedKey} {
		if found := logged.find(marker); found != "" {
			t.Errorf("the server's log or metrics hold %s: %s", marker, found)
		}
	}
}
