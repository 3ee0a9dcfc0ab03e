package services_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/internal/triggers"
	"github.com/fermata/fermata/workflow/fault"
)

const hookKey = "a key of more than 24 bytes"

func hookSecrets(c *services.Config) {
	c.Secrets = map[string]string{"PLAIN": hookKey, "ENCODED": "whsec_" + base64.StdEncoding.EncodeToString([]byte(hookKey))}
}

func hooked(signature, secret string) string {
	return `
name: hooked
inputs: {n: {type: integer, required: true}}
outputs: {got: {type: string}}
rules: [{do: [{set: {got: "{{ n }} from {{ run.started_by.email }}"}}]}]
triggers:
  - webhook:
      secret: "{{ secrets.` + secret + ` }}"
      signature: ` + signature + `
      when: body.n != 0
      started_by: "{{ body.by }}"
      inputs: {n: "{{ body.n }}"}`
}

func hookMAC(key, text string) []byte {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(text))
	return mac.Sum(nil)
}

func TestGitHubWebhook(t *testing.T) {
	onBothLogs(t, func(t *testing.T, r *rig) {
		post := func(key, delivery, body string) (triggers.WebhookResult, error) {
			header := http.Header{"X-Github-Delivery": {delivery}, "X-Hub-Signature-256": {"sha256=" + hex.EncodeToString(hookMAC(key, body))}}
			return r.Triggers.Webhook(r.ctx, "hooked", header, []byte(body))
		}
		const body = `{"n": 9007199254740993, "by": "Kim@Example.com"}`
		r.refused(fault.NotFound, errOf(post(hookKey, "1", body)))
		r.publish(hooked("github", "UNSET"))
		r.refused(fault.Unauthorized, errOf(post("", "1", body)))
		r.publish(hooked("github", "PLAIN"))

		before := len(r.commits())
		r.refused(fault.Unauthorized, errOf(post("another key", "1", body)))
		r.refused(fault.Malformed, errOf(post(hookKey, "1", "payload=%7B%7D")))
		r.refused(fault.InvalidValues, errOf(post(hookKey, "1", `{"n": "many", "by": "kim@example.com"}`)))
		r.refused(fault.InvalidValues, errOf(post(hookKey, "1", `{"n": 1, "by": null}`))) // or they could approve it themselves
		skipped, err := post(hookKey, "1", `{"n": 0}`)
		r.check(err)
		r.same(skipped, triggers.WebhookResult{Skipped: true})
		r.same(len(r.commits()), before)

		first, err := post(hookKey, "1", body)
		r.check(err)
		r.same(r.expect(runs.Result{RunID: first.RunID}, runs.Completed).Outputs["got"], "9007199254740993 from kim@example.com")
		r.restart(time.Hour)
		again, _ := post(hookKey, "1", body)
		r.same(again, first)
		replayed, _ := post(hookKey, "the header is not signed", body)
		r.same(replayed, first)
		if other, err := post(hookKey, "2", strings.Replace(body, "Kim", "Lee", 1)); err != nil || other == first {
			t.Fatalf("another delivery gave %v, %v", other, err)
		}
		r.check(errOf(r.Catalog.SetEnabled(r.ctx, operator, "hooked", false)))
		r.refused(fault.Disabled, errOf(post(hookKey, "3", body)))
	}, hookSecrets)
}

func TestStandardWebhook(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		const body = `{"n": 1, "by": "kim@example.com"}`
		signed := func(id string, age time.Duration) http.Header {
			at := strconv.FormatInt(time.Now().Add(-age).Unix(), 10)
			signature := base64.StdEncoding.EncodeToString(hookMAC(hookKey, id+"."+at+"."+body))
			return http.Header{"Webhook-Id": {id}, "Webhook-Timestamp": {at}, "Webhook-Signature": {"v1,b2xkIGtleQ== v1," + signature}}
		}
		post := func(header http.Header) (triggers.WebhookResult, error) {
			return r.Triggers.Webhook(r.ctx, "hooked", header, []byte(body))
		}
		for _, secret := range []string{"ENCODED", "PLAIN"} {
			r.publish(hooked("standard", secret))
			first, err := post(signed(secret, 4*time.Minute))
			r.check(err)
			r.expect(runs.Result{RunID: first.RunID}, runs.Completed)
			again, _ := post(signed(secret, 0))
			r.same(again, first)
		}
		renamed := signed("a", 0)
		renamed.Set("Webhook-Id", "b")
		for _, header := range []http.Header{renamed, signed("a", 6*time.Minute), signed("a", -6*time.Minute), signed("", 0), {}} {
			r.refused(fault.Unauthorized, errOf(post(header)))
		}
	}, hookSecrets)
}
