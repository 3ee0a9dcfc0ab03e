package oauth_test

import (
	"encoding/base64"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/workflow/access"
)

func TestABadExchangeSpendsNothing(t *testing.T) {
	r := newRig(t)
	code := r.code("", "")
	for changes, want := range map[string]string{
		"grant_type=":                                    "invalid_request",
		"grant_type=client_credentials":                  "unsupported_grant_type",
		"grant_type=refresh_token&refresh_token=" + code: "invalid_grant",
		"client_id=":                                     "invalid_request",
		"client_id=another":                              "invalid_grant",
		"code=":                                          "invalid_request",
		"code=a&code=b":                                  "invalid_request",
		"code=" + code + "x":                             "invalid_grant",
		"code_verifier=":                                 "invalid_request",
		"code_verifier=" + challenge:                     "invalid_grant",
		"redirect_uri=http://127.0.0.1:7001/callback":    "invalid_grant",
		"resource=https://example.com/mcp":               "invalid_target",
		"resource=" + base + "/mcp/group/other":          "invalid_target",
		"padding=" + strings.Repeat("a", 17<<10):         "invalid_request",
	} {
		if got := r.redeem(code, changes).want(400).field("error"); got != want {
			t.Errorf("%.60s: got %s, want %s", changes, got, want)
		}
	}
	r.listTools("/mcp", code).want(401)
	credentials := r.redeem(code, "resource="+base+"/mcp/").want(200, `"expires_in":3600`, `"token_type":"Bearer"`)
	r.use(credentials).want(200, `"expense_approval"`)
	r.listTools("/mcp", credentials.field("refresh_token")).want(401)
	r.refresh(credentials, "client_id=another").want(400, "invalid_grant")
	r.refresh(credentials, "refresh_token=fmr_"+r.tokens()[0].ID+"_guess.guess").want(400, "invalid_grant")
	r.send(http.MethodPost, "/oauth/token", "grant_type=refresh_token&refresh_token="+credentials.field("refresh_token"),
		"Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(r.client+":"))).want(200)
}

func TestWhatEndsAnAuthorizationEndsItsStreams(t *testing.T) {
	revoke := func(r *rig, token string) { r.send(http.MethodPost, "/oauth/revoke", "token="+token).want(200) }
	for name, end := range map[string]func(r *rig, code string, first, latest reply){
		"a code used twice": func(r *rig, code string, _, _ reply) { r.redeem(code, "").want(400, "used before") },
		"a refresh token used again after its grace": func(r *rig, _ string, first, _ reply) {
			time.Sleep(5 * time.Minute)
			r.refresh(first, "").want(400, "used before")
		},
		"revoking the access token":  func(r *rig, _ string, _, latest reply) { revoke(r, latest.field("access_token")) },
		"revoking the refresh token": func(r *rig, _ string, _, latest reply) { revoke(r, latest.field("refresh_token")) },
		"the operator": func(r *rig, _ string, _, _ reply) {
			must(r.engine.Identity.RevokeToken(r.t.Context(), access.Operator(), r.tokens()[0].ID))
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t)
				code := r.code("", "")
				first := r.redeem(code, "").want(200)
				latest := r.refresh(r.refresh(first, "").want(200), "").want(200)
				stream, cancel := r.engine.Identity.WhileValid(t.Context(), must(r.engine.Identity.Authenticate(t.Context(), latest.field("access_token"))))
				defer cancel()
				end(r, code, first, latest)
				r.use(latest).want(401)
				r.refresh(latest, "").want(400, "invalid_grant")
				<-stream.Done()
			})
		})
	}
}

func TestRevokingNeedsASecretOfTheAuthorization(t *testing.T) {
	r := newRig(t)
	credentials, id := r.connect("", ""), r.tokens()[0].ID
	pasted := must(r.engine.Identity.CreateToken(t.Context(), access.Operator(), identity.TokenRequest{Name: "pasted"}))
	for _, token := range []string{"x", id, "fmt_" + id + "_guess", "fmr_" + id + "_guess.guess", pasted.Secret} {
		r.send(http.MethodPost, "/oauth/revoke", "token="+token).want(200)
	}
	r.send(http.MethodPost, "/oauth/revoke?token="+credentials.field("access_token"), "").want(400, "invalid_request")
	r.use(credentials).want(200)
	r.listTools("/mcp", pasted.Secret).want(200)
}

func TestOneOfManyRacingExchangesWins(t *testing.T) {
	r := newRig(t)
	code := r.code("", "")
	var wins atomic.Int32
	var racers sync.WaitGroup
	for range 8 {
		racers.Go(func() {
			if r.redeem(code, "").Code == http.StatusOK {
				wins.Add(1)
			}
		})
	}
	if racers.Wait(); wins.Load() != 1 {
		t.Errorf("%d exchanges won", wins.Load())
	}
}

func TestTwoSessionsOfAClientShareARefreshToken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		shared := r.connect("", "")
		for range 3 {
			time.Sleep(time.Hour)
			sessions := make([]reply, 4)
			var racers sync.WaitGroup
			for i := range sessions {
				racers.Go(func() { sessions[i] = r.refresh(shared, "") })
			}
			racers.Wait()
			time.Sleep(4 * time.Minute)
			late := r.refresh(shared, "").want(200, `"expires_in":3360`)
			for _, session := range sessions {
				r.use(session.want(200, late.field("refresh_token"))).want(200)
			}
			shared = late
		}

		// A session that is several refreshes behind catches up, and gains no chain of its own.
		latest := r.refresh(r.refresh(r.refresh(shared, "").want(200), "").want(200), "").want(200)
		r.refresh(shared, "client_id=another").want(400, "invalid_grant")
		r.use(r.refresh(shared, "").want(200, latest.field("refresh_token"))).want(200)
		time.Sleep(time.Minute)
		r.refresh(shared, "").want(200)
		time.Sleep(4 * time.Minute) // a repeat does not prolong the grace
		r.refresh(shared, "").want(400, "used before")
		r.use(latest).want(401)
	})
}

func TestLifetimes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		code := r.code("", "")
		time.Sleep(5 * time.Minute)
		r.redeem(code, "").want(400, "invalid_grant")

		first := r.connect("", "expires=90m")
		time.Sleep(59 * time.Minute)
		second := r.refresh(first, "").want(200, `"expires_in":1860`)
		r.use(first).want(200)
		time.Sleep(time.Minute)
		r.use(first).want(401)
		r.use(second).want(200)
		time.Sleep(30 * time.Minute)
		r.use(second).want(401)
		r.refresh(second, "").want(400, "invalid_grant")
	})
}

func TestAGroupsAuthorizationIsHeldToItEverywhere(t *testing.T) {
	r := newRig(t)
	for name, tools := range map[string]access.Selector{"narrow": "forms", "wide": "*"} {
		must(r.engine.Identity.SaveGroup(t.Context(), access.Operator(), identity.Group{Name: name, Tools: tools}))
	}
	credentials := r.connect("resource="+base+"/mcp/group/narrow", "")
	for _, path := range []string{"/mcp/group/narrow", "/mcp", "/mcp/group/wide"} {
		if tools := r.listTools(path, credentials.field("access_token")).want(200, `"name":"read_form"`); strings.Contains(tools.Body.String(), `"name":"run_ruleset"`) {
			t.Errorf("%s offers a tool outside the group", path)
		}
	}
	r.refresh(credentials, "resource="+base+"/mcp").want(400, "invalid_target")
}
