package run

import (
	"encoding/json"
	"maps"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/workflow/ruleset"
)

// Secrets holds the masks of the keys whose values came from a secret. No rule set's definition
// can tell those, so events record them beside the values.
type Secrets map[string]*expr.Mask

// UnmarshalJSON also reads format 1, which listed the names of a key's secret members.
func (s *Secrets) UnmarshalJSON(data []byte) error {
	var names map[string][]string
	if json.Unmarshal(data, &names) != nil {
		return json.Unmarshal(data, (*map[string]*expr.Mask)(s))
	}
	for key, secret := range names {
		members := map[string]*expr.Mask{}
		for _, name := range secret {
			members[name] = expr.Whole
		}
		s.set(key, expr.MapMask(members))
	}
	return nil
}

func (s *Secrets) set(key string, m *expr.Mask) {
	switch {
	case m == nil:
		delete(*s, key)
	case *s == nil:
		*s = Secrets{key: m}
	default:
		(*s)[key] = m
	}
}

// maskOf is all that is secret in a key of rs.
func (s Secrets) maskOf(rs *ruleset.RuleSet, key string, value any) *expr.Mask {
	return rs.MaskOf(key, value).With(s[key])
}

// over is the mask of a context of rs, or of a part of one.
func (s Secrets) over(rs *ruleset.RuleSet, context map[string]any) *expr.Mask {
	var all Secrets
	for key, value := range context {
		all.set(key, s.maskOf(rs, key, value))
	}
	return expr.MapMask(all)
}

// Mask hides the secret values of a context of rs, or of a part of one. It leaves context as it is.
func (s Secrets) Mask(rs *ruleset.RuleSet, context map[string]any) map[string]any {
	return s.over(rs, context).Hide(context).(map[string]any)
}

// Mask hides the secret values of the outermost rule set's context, or of its outputs.
func (s *State) Mask(rulesets map[string]*ruleset.RuleSet, context map[string]any) map[string]any {
	return s.Frames[0].Secrets.Mask(rulesets[s.Ruleset], context)
}

// of returns the entries for the keys of a context.
func (s Secrets) of(context map[string]any) Secrets {
	part := maps.Clone(s)
	maps.DeleteFunc(part, func(key string, _ *expr.Mask) bool { return context[key] == nil })
	return part
}

// shownText is for text that people read.
func (d *decision) shownText(t *expr.Template) (string, error) {
	v, err := d.value(t)
	return expr.Text(v.Shown()), err
}

// public evaluates a setting that readers see, and that cannot work masked.
func (d *decision) public(name string, t *expr.Template) (any, error) {
	v, err := d.value(t)
	if err == nil && v.Secret() {
		return nil, failf(codeInvalidValue, "%s would show a secret; if it may be shown, put it in reveal()", name)
	}
	return v.Value, err
}
