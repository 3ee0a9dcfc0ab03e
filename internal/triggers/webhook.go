package triggers

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/fermata/fermata/internal/base/admission"
	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/base/share"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

// A WebhookResult tells a sender only what became of its delivery.
type WebhookResult struct {
	RunID string `json:"run_id,omitempty"`
	// Skipped means that the trigger's condition did not hold.
	Skipped bool `json:"skipped,omitempty"`
}

// Webhook starts a run if the signature and the condition of a rule set's webhook
// trigger hold. A repeated delivery returns the first run.
func (svc *Service) Webhook(ctx context.Context, name string, header http.Header, body []byte) (WebhookResult, error) {
	c, err := svc.catalog.Current(ctx)
	if err != nil {
		return WebhookResult{}, err
	}
	en, i := c.Entries[name], -1
	if en != nil && en.Set != nil {
		i = slices.IndexFunc(en.Set.Triggers, func(t *ruleset.Trigger) bool { return t.Webhook != nil })
	}
	if i < 0 {
		return WebhookResult{}, fault.New(fault.NotFound, "there is no such webhook")
	}
	t := en.Set.Triggers[i]
	delivery, ok := verifyWebhook(t.Webhook.Signature, svc.Secrets[t.Webhook.Secret], header, body)
	if !ok {
		return WebhookResult{}, fault.New(fault.Unauthorized, "the signature is missing, wrong or too old").
			WithHint("Sign the body with the secret that the rule set's trigger names.")
	}
	if err := admission.Admit(ctx, share.Holder{Group: "webhook " + name}); err != nil {
		return WebhookResult{}, err
	}
	if err := admission.Decode(ctx, body); err != nil {
		return WebhookResult{}, err
	}
	value, err := expr.ParseJSON(body)
	if err != nil {
		return WebhookResult{}, fault.New(fault.Malformed, "the body is not JSON: %v", err).
			WithHint("Set the webhook's content type to application/json.")
	}
	id, err := svc.fire(ctx, en, t, occurrence{"webhook", expr.Values{"body": value, "headers": headerValues(header)}, delivery})
	if id == uuid.Nil {
		return WebhookResult{Skipped: err == nil}, err
	}
	return WebhookResult{RunID: id.String()}, nil
}

// verifyWebhook also returns what tells a repeat, from the part of the delivery that is signed.
func verifyWebhook(scheme, secret string, header http.Header, body []byte) (delivery string, ok bool) {
	const tolerance = 5 * time.Minute
	if secret == "" {
		return "", false
	}
	if scheme == "github" {
		expected := "sha256=" + hex.EncodeToString(signBody([]byte(secret), "", body))
		return host.DigestOf(string(body)), host.SameSecret(strings.ToLower(header.Get("X-Hub-Signature-256")), expected)
	}
	delivery, timestamp := header.Get("Webhook-Id"), header.Get("Webhook-Timestamp")
	seconds, err := strconv.ParseInt(timestamp, 10, 64)
	if err != nil || delivery == "" || time.Since(time.Unix(seconds, 0)).Abs() > tolerance {
		return "", false
	}
	// Standard Webhooks writes its secrets in base64; any other text is the key itself.
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_"))
	if err != nil || len(key) == 0 {
		key = []byte(secret)
	}
	expected := "v1," + base64.StdEncoding.EncodeToString(signBody(key, delivery+"."+timestamp+".", body))
	return delivery, slices.ContainsFunc(
		strings.Fields(header.Get("Webhook-Signature")),
		func(given string) bool { return host.SameSecret(given, expected) },
	)
}

func signBody(key []byte, prefix string, body []byte) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(prefix))
	mac.Write(body)
	return mac.Sum(nil)
}

// headerValues has names in lower case, and none of the sender's credentials.
func headerValues(header map[string][]string) map[string]any {
	values := map[string]any{}
	for name, texts := range header {
		if name = strings.ToLower(name); name != "authorization" && name != "cookie" {
			values[name] = strings.ToValidUTF8(strings.Join(texts, ", "), "\uFFFD")
		}
	}
	return values
}
