package services_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/internal/testkit/mailbox"
	"github.com/fermata/fermata/workflow/effect"
)

func TestARequestThatTookEffectSucceedsWhateverItsUnusedBody(t *testing.T) {
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/cut" {
			w.Header().Set("Content-Length", "400000")
		}
		fmt.Fprint(w, strings.Repeat("a", 300_000))
	}))
	defer host.Close()
	r := newRig(t, nil, func(c *services.Config) {
		c.Actions = []effect.Action{effect.HTTP([]string{host.Listener.Addr().String()})}
	})
	r.publish(fmt.Sprintf(`{name: post, rules: [{do: [{http: {url: "%s/long", json: 1}}, {http: {url: "%[1]s/cut", json: 1}}]}]}`, host.URL))
	r.expect(r.start("post", nil), runs.Completed)
}

func TestAHoleInsideAPathAddsNoFolder(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		for name, action := range map[string]string{
			"whole":   `save: {path: "{{ p }}", content: a}`,
			"saving":  `save: {path: "notes/{{ p }}", content: b}`,
			"loading": `load: {path: "{{ p }}.txt", into: got}`,
		} {
			r.publish(fmt.Sprintf(`{name: %s, inputs: {p: {}}, rules: [{do: [{%s}]}]}`, name, action))
		}
		r.expect(r.start("whole", values{"p": "private/a.txt"}), runs.Completed)
		r.expect(r.start("saving", values{"p": "a b.txt"}), runs.Completed)
		for _, name := range []string{"saving", "loading"} {
			r.same(r.expect(r.start(name, values{"p": "private/a"}), runs.Failed).Error.Code, "invalid_parameters")
		}
	})
}

func TestAHoleInsideAListedAddressAddsNoRecipient(t *testing.T) {
	box := mailbox.Start(t, mailbox.Options{})
	mailer, err := effect.NewMailer(box.URL, "")
	r := newRig(t, nil, func(c *services.Config) { c.Actions = []effect.Action{effect.Email(mailer)} })
	r.check(err)
	r.publish(`{name: mail, inputs: {t: {}, team: {}}, rules: [{do: [{email: {to: ["{{ team }}", "{{ t }}@example.com"], subject: Hello}}]}]}`)
	const team = "a@example.com, b@example.com"
	r.same(r.expect(r.start("mail", values{"t": "e@example.org, kim", "team": team}), runs.Failed).Error.Code, "invalid_parameters")
	r.expect(r.start("mail", values{"t": "kim", "team": team}), runs.Completed)
	r.same(box.Next(t).To, []string{"a@example.com", "b@example.com", "kim@example.com"})
}
