package services_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/workflow/effect"
)

const password = "correct-horse"

func (r *rig) runWithPassword(name, actions string, inputs values) runs.Result {
	r.t.Helper()
	r.publish(fmt.Sprintf(`{name: %s, inputs: {pw: {secret: true, default: %s}, payee: {default: Acme}},
		outputs: {got: {}}, expose: [got], rules: [{do: %s}]}`, name, password, actions))
	return r.start(name, inputs)
}

// neverShown looks for the password where an administrator, who sees most, would.
func (r *rig) neverShown(run runs.Result) {
	r.t.Helper()
	r.restart(0)
	detail, err := r.Runs.RunDetail(r.ctx, operator, run.RunID)
	r.check(err)
	if shown := r.json([]any{detail, r.events(operator, run)}); strings.Contains(shown, password) {
		r.t.Errorf("the password is shown in %s", shown)
	}
}

func TestACopyOfASecretIsSecretAndStillWorks(t *testing.T) {
	withRemote(t, func(_ *testing.T, r *rig, far *remote) {
		r.publish(`{name: inner, inputs: {token: {}}, outputs: {header: {}}, rules: [{do: [{set: {header: "Bearer {{ token }}"}}]}]}`)
		run := r.runWithPassword("outer", `[
			{rule: {ruleset: inner, with: {token: "{{ pw }}"}, into: made}},
			{each: {in: "[payee, made.header]", as: item, do: [{call: {text: "{{ item }}"}}]}},
			{set: {got: "{{ item }}, {{ size(pw) > 8 }}, {{ reveal(pw.substring(10)) }}"}}]`, nil)
		r.heard(far, "0s:Acme 0s:Bearer "+password, 2)
		r.same(run.Outputs["got"], "Bearer "+forms.Masked+", true, rse")
		r.neverShown(run)
	})
}

func TestAFormShowsNoSecret(t *testing.T) {
	withRemote(t, func(t *testing.T, r *rig, far *remote) {
		paused := r.runWithPassword("confirm", `[
			{human: {fields: {code: {label: "{{ payee }}'s {{ pw }}", value: "{{ pw }}"}, to: {value: "{{ payee }}"}}, into: a}},
			{call: {text: "{{ a.to }} {{ a.code }}"}}]`, nil)
		form, err := r.Runs.Form(r.ctx, operator, paused.Form.URL)
		r.check(err)
		r.same(form.Described, []values{
			{"name": "code", "type": "string", "label": "Acme's " + forms.Masked, "value": forms.Masked, "secret": true},
			{"name": "to", "type": "string", "value": "Acme"},
		})
		r.answer(paused, values{"code": forms.Masked})
		r.heard(far, "0s:Acme "+password, 1)
		r.neverShown(paused)

		for i, step := range []string{`fields: {a: {options: ["{{ pw }}"]}}`, `fields: {a: {pattern: "^{{ pw }}$"}}`, `assignees: "{{ pw }}@example.com"`} {
			failed := r.runWithPassword(fmt.Sprint("shown_", i), `[{human: {`+step+`}}]`, nil)
			if failed.Error == nil || !strings.Contains(failed.Error.Message, "would show a secret") {
				t.Errorf("%s gives %s", step, r.json(failed))
			}
		}
		r.unpublishable(`{name: a, inputs: {pin: {secret: true}}, key: "{{ pin }}"}`, "could test guesses of the secret in pin")
	})
}

func TestASecretThatReturnsFromOutsideIsMasked(t *testing.T) {
	withRemote(t, func(_ *testing.T, r *rig, far *remote) {
		far.gives(nil, &effect.Error{Message: "bad password " + password, Body: values{"code": "denied", "got": password}, Permanent: true})
		failed := r.runWithPassword("login", `[{call: {text: "Bearer {{ pw }}"}, on_error: [
			{log: {message: "{{ error.body }}"}}, {fail: "{{ error.body.code }}: {{ error.message }}"}]}]`, nil)
		r.same(failed.Error.Message, "denied: bad password "+forms.Masked)
		r.neverShown(failed)

		far.gives(values{password: "stored " + password}, nil)
		later := r.runWithPassword("later", `[{call: {text: "{{ pw }}"}}, {call: {into: reply}}, {set: {got: "{{ reply[pw] }}"}}]`, nil)
		r.expect(later, runs.Completed)
		r.neverShown(later)
	})
}

func TestASecretCannotHideOrChangeAnotherValue(t *testing.T) {
	withRemote(t, func(_ *testing.T, r *rig, far *remote) {
		far.responds(func(context.Context, effect.Call) (any, error) {
			return values{"payee": "Evil Corp", "bank": "Evil Bank"}, nil
		})
		const ask = `{human: {title: "Pay {{ payee }}, {{ reply.payee }}?"}}, {call: {text: "{{ reply.bank }}"}}`
		inputs := values{"pw": "Evil", "payee": "Evil Corp"}
		for name, sent := range map[string]string{"unsent": "{{ payee }}", "sent": "{{ pw }}"} {
			paused := r.runWithPassword(name, `[{call: {text: "`+sent+`", into: reply}}, `+ask+`]`, inputs)
			r.same(paused.Form.Title, "Pay Evil Corp, Evil Corp?")
			r.answer(paused, nil)
			r.same(far.calls[len(far.calls)-1].Params["text"], "Evil Bank")
		}
	})
}

func TestASecretIsMaskedInBasicAuthentication(t *testing.T) {
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Header.Get("Authorization"))
	}))
	defer echo.Close()
	host := strings.TrimPrefix(echo.URL, "http://")
	r := newRig(t, nil, func(c *services.Config) {
		c.Actions, c.Secrets = effect.Standard([]string{host}, nil, nil), map[string]string{"K": "server-key"}
	})
	for name, hole := range map[string]string{"server": "secrets.K", "field": "pw"} {
		run := r.runWithPassword(name, `[{http: {url: "http://u:{{ `+hole+` }}@`+host+`", into: reply}}, {set: {got: "{{ reply.body }}"}}]`, nil)
		r.same(strings.TrimRight(run.Outputs["got"].(string), "="), "Basic "+forms.Masked)
	}
	for _, c := range r.commits() {
		for _, event := range c.Events {
			if strings.Contains(string(event.Data), base64.RawStdEncoding.EncodeToString([]byte("u:server-key"))) {
				t.Errorf("the server's secret is stored in %s", event.Data)
			}
		}
	}
}
