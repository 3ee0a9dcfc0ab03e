package run

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/redact"
	"github.com/fermata/fermata/workflow/ruleset"
)

// Secrecy cannot follow a value through another system. So what returns is searched for the secrets
// that the run has sent. A match only masks the value: rules go on with it as it came.

// maxSentBytes bounds the secrets that a run remembers beyond the call that sent them.
const maxSentBytes = 64 << 10

// textsOf appends each text and number in a value.
func textsOf(texts []string, value any) []string {
	switch v := value.(type) {
	case string:
		return append(texts, v)
	case json.Number:
		return append(texts, string(v))
	case []any:
		for _, item := range v {
			texts = textsOf(texts, item)
		}
	case map[string]any:
		for _, member := range v {
			texts = textsOf(texts, member)
		}
	}
	return texts
}

func secretTextsOf(texts []string, v expr.Marked) []string {
	v.Mask.Visit(v.Value, func(secret expr.Marked) bool {
		texts = textsOf(texts, secret.Value)
		return true
	})
	return texts
}

// secretTexts is sorted, so that a rebuilt state is the same.
func (e *Effect) secretTexts() (texts []string) {
	for name, m := range e.Secrets {
		texts = secretTextsOf(texts, expr.Marked{Value: e.Holes[name], Mask: m})
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}

// noteSent keeps the latest secrets that fit.
func (s *State) noteSent(texts []string) {
	if len(texts) == 0 {
		return
	}
	var kept []string
	room, seen := maxSentBytes, map[string]bool{}
	for _, text := range slices.Concat(texts, s.sent) {
		if size := expr.Size(text) + 1; !seen[text] && size <= room {
			kept, room, seen[text] = append(kept, text), room-size, true
		}
	}
	s.sent = kept
}

// contextTexts gives the secret texts of the run's contexts, and the texts that readers see there.
func (s *State) contextTexts(rulesets map[string]*ruleset.RuleSet) (secret, shown []string) {
	for _, f := range s.Frames {
		context := expr.Marked{Value: f.Context, Mask: f.Secrets.over(rulesets[f.Ruleset], f.Context)}
		secret, shown = secretTextsOf(secret, context), textsOf(shown, context.Shown())
	}
	return secret, shown
}

// maskOfReturned is the mask of a value from outside: the outcome of an effect or, if that is nil, a callback.
func (d *decision) maskOfReturned(value any, from *Effect) *expr.Mask {
	sent := d.sent
	if from != nil {
		sent = slices.Concat(from.secretTexts(), sent)
	}
	if len(sent) == 0 {
		return nil
	}
	secrets, shown := d.contextTexts(d.env.Rulesets)
	all := strings.Join(sent, "\n") // a secret may have gone out inside another, as in "Bearer " + token
	secrets = append(slices.DeleteFunc(secrets, func(secret string) bool { return !redact.Holds(all, secret) }), sent...)
	for _, secret := range sent {
		secrets = append(secrets, redact.Parts(secret)...)
	}
	return maskMatching(value, secrets, shown)
}

// MaskMatching hides the run's secrets wherever they stand in values that come from elsewhere.
func (s *State) MaskMatching(rulesets map[string]*ruleset.RuleSet, values map[string]any) map[string]any {
	secrets, shown := s.contextTexts(rulesets)
	return maskMatching(values, append(secrets, s.sent...), shown).Hide(values).(map[string]any)
}

// maskMatching spares the texts that are shown already.
func maskMatching(value any, secrets, shown []string) *expr.Mask {
	hide := redact.New(secrets, nil).Text
	m := expr.MaskTexts(value, hide)
	if m == nil {
		return nil
	}
	if public := slices.DeleteFunc(shown, func(text string) bool { return hide(text) == text }); len(public) > 0 {
		return expr.MaskTexts(value, redact.New(secrets, public).Text)
	}
	return m
}
