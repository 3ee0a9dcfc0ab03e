package ui_test

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/ui"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/ruleset"
)

func TestOpeningALinkChangesNothing(t *testing.T) {
	t.Parallel()
	r := serve(t).expense()
	before := r.events()
	for _, suffix := range []string{"", "/", "?decision=approve&amount=1"} {
		r.send(http.MethodGet, r.link+suffix, nil).want(200, "Pay 900 to Kim?", ">Approve<", ">Reject<")
		r.send(http.MethodHead, r.link+suffix, nil).want(200)
	}
	r.postTo("/states", "decision=reject").want(200, `"reason":{"hidden":false,"required":true}`)
	r.postTo("?decision=approve", "").want(422)
	if after := r.events(); after != before {
		t.Errorf("%d events became %d", before, after)
	}
	r.post("decision=approve").want(200, "Thank you")
	r.wantOutputs(`"paid":900`)
}

func TestOneOfManyRacingAnswersIsAccepted(t *testing.T) {
	t.Parallel()
	r := serve(t).expense()
	statuses := make([]int, 50)
	var racers sync.WaitGroup
	for i := range statuses {
		racers.Go(func() { statuses[i] = r.post(r.get().hidden() + "decision=approve").status })
	}
	racers.Wait()
	counts := map[int]int{}
	for _, status := range statuses {
		counts[status]++
	}
	if counts[200] != 1 || counts[410] != 49 {
		t.Errorf("statuses: %v", counts)
	}
}

func TestRepeatingAnAnswerIsHarmless(t *testing.T) {
	t.Parallel()
	s := serve(t)
	once := s.expense()
	own := once.get().hidden()
	once.post(own+"decision=approve").want(200, "Thank you")
	once.post(own+"decision=approve").want(200, "Thank you")
	once.post(own+"decision=reject&reason=no").want(410, "already been answered")
	once.wantOutputs(`"approved":true`)

	many := s.start("signup", nil)
	own = many.get().hidden()
	for _, name := range []string{"a", "a", "a", "b", "a", "c", "c", "a"} {
		many.post(own+"name="+name).want(200, "Thank you").lacks("/f/", "The next form", many.id)
	}
	many.post(own + "name=d").want(410)
	runs := must(s.engine.Runs.List(t.Context(), access.Operator(), runs.RunFilter{Ruleset: "signup"})).Runs
	if len(runs) != 3 {
		t.Errorf("%d runs, want 3", len(runs))
	}
}

func TestClosedLinksSayWhy(t *testing.T) {
	t.Parallel()
	s := serve(t)
	used, cancelled, revoked := s.expense(), s.expense(), s.expense()
	used.post("decision=approve").want(200)
	must(s.engine.Runs.Cancel(t.Context(), access.Operator(), cancelled.id))
	must(s.engine.Runs.RevokeLink(t.Context(), access.Operator(), revoked.id))
	for _, c := range []struct {
		run    run
		status int
		says   string
	}{
		{used, 410, "already been answered"},
		{cancelled, 410, "was cancelled"},
		{s.expired(), 410, "has expired"},
		{revoked, 404, "not valid"},
		{run{site: s, link: used.link[:len(used.link)-3]}, 404, "not valid"},
		{run{site: s, link: s.engine.BaseURL() + "/elsewhere"}, 404, "Page not found"},
	} {
		c.run.get().want(c.status, c.says).lacks("<form", "Kim", "4.2")
		c.run.post("_submission=x&decision=approve").want(c.status, c.says)
	}
}

func TestAssigneesAnswerAndHandOver(t *testing.T) {
	t.Parallel()
	r := serve(t).start("release", nil)
	r.get().want(401, "Sign in to answer").lacks("4.2", "kim@")
	r.post("decision=approve").want(401, "Sign in to answer")
	for email, says := range map[string]string{"eve@example.com": "for someone else", "max@example.com": "Someone else must answer"} {
		r.signIn(email)
		r.get().want(403, says)
		r.post("decision=approve").want(403, says)
		r.postTo("/hand-over", "to=sam@example.com").want(403)
	}

	r.signIn("kim@example.com")
	own := r.get().want(200, "Answer by <time", "0 of 2 answers", "Signed in as <strong>kim@example.com").hidden()
	r.post(own+"decision=approve").want(200, "answer is recorded", "1 more answer")
	r.post(own+"decision=approve").want(200, "answer is recorded", "1 more answer")
	r.post("decision=reject").want(409, "You have already answered")

	r.signIn("lee@example.com")
	r.get().want(200, "1 of 2 answers", "/hand-over")
	if p := r.postTo("/hand-over", "to=nobody"); p.status/100 != 4 {
		t.Errorf("status %d for a bad address", p.status)
	} else {
		p.want(p.status, `value="nobody"`, `id="problem-hand-over-to"`)
	}
	r.postTo("/hand-over", "to=+sam@example.com").want(200, "waits for sam@example.com")
	r.post("decision=approve").want(403)

	r.signIn("sam@example.com")
	r.post("decision=approve").want(200)
	if status := r.result().Status; status != runs.Completed {
		t.Errorf("the run is %s", status)
	}
}

func TestEveryPageIsProtected(t *testing.T) {
	t.Parallel()
	r := serve(t).expense()
	for _, p := range []page{r.get(), r.post(""), r.post("decision=approve"), r.get(), r.fetch("/")} {
		for name, part := range map[string]string{
			"Content-Security-Policy": "default-src 'none'", "Cache-Control": "no-store", "Referrer-Policy": "no-referrer",
			"X-Content-Type-Options": "nosniff", "X-Frame-Options": "DENY", "X-Robots-Tag": "noindex",
		} {
			wantText(t, p.header.Get(name), part)
		}
		p.lacks("<style", " style=", "http://", "https://")
	}
}

func TestPostsFromOtherSitesAreRefused(t *testing.T) {
	t.Parallel()
	s := serve(t)
	r := s.expense()
	r.post("decision=approve", "Origin", "https://example.com").want(403, "another site")
	r.post("decision=approve", "Origin", "null", "Sec-Fetch-Site", "cross-site").want(403, "another site")
	r.post("decision=approve", "Origin", "null", "Sec-Fetch-Site", "same-origin").want(200)
	s.expense().post("decision=approve", "Origin", "null").want(403, "another site")
}

func TestAddressesFollowTheBaseURL(t *testing.T) {
	t.Parallel()
	e := must(services.Open(t.Context(), services.Config{Dir: t.TempDir(), BaseURL: "https://example.com/flows"}))
	defer e.Close()
	must(e.Catalog.Publish(t.Context(), access.Operator(), must(ruleset.ReadFiles("testdata/order.yaml"))...))
	handler := http.StripPrefix("/flows", ui.Handler(e, ui.Options{}))
	get := func(address string) *httptest.ResponseRecorder {
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, address, nil))
		return w
	}
	body := get(site{t: t, engine: e}.start("order", nil).link).Body.String()
	addresses := regexp.MustCompile(` (?:href|src|action|data-states)="([^"]*)"`).FindAllStringSubmatch(body, -1)
	if len(addresses) != 7 {
		t.Fatalf("want an icon, a stylesheet, three scripts, the states and the form's target; got %q", addresses)
	}
	for _, match := range addresses {
		if strings.HasPrefix(match[1], "/flows/f/") {
			continue
		}
		if w := get(match[1]); w.Code != 200 || !strings.Contains(w.Header().Get("Cache-Control"), "immutable") {
			t.Errorf("%s: status %d, %v", match[1], w.Code, w.Header())
		}
	}
}

func TestAStoppedEngineIsUnavailable(t *testing.T) {
	t.Parallel()
	r := serve(t).expense()
	r.engine.Close()
	r.post("decision=approve").want(503, "Temporarily unavailable")
}
