package ruleset

import (
	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/document"
	"github.com/fermata/fermata/internal/core/expr"
)

// secrecy holds the masks that a rule set's secret fields give its keys.
type secrecy struct {
	// declared is by input or output. answers and stored are by a form's into, which may be empty:
	// the mask of one answer, and of what the key is given.
	declared, answers, stored map[string]*expr.Mask
}

func addMask(to *map[string]*expr.Mask, key string, m *expr.Mask) {
	if *to == nil {
		*to = map[string]*expr.Mask{}
	}
	(*to)[key] = (*to)[key].With(m)
}

func declareSecrets(p *parser, _ *document.Node, fields forms.Fields) {
	if m := fields.Secrecy(); m != nil {
		for name, member := range m.Members {
			addMask(&p.set.secrecy.declared, name, member)
		}
	}
}

func (s *secrecy) declareForm(h *Human) {
	if m := h.Fields.Secrecy(); m != nil {
		addMask(&s.answers, h.Into, m)
		addMask(&s.stored, h.Into, StoredMask(m, h.Quorum != nil))
	}
}

// StoredMask is the mask of what a form's into is given, from that of one answer.
func StoredMask(answer *expr.Mask, quorum bool) *expr.Mask {
	if !quorum {
		return answer
	}
	member := func(name string, m *expr.Mask) *expr.Mask { return expr.MapMask(map[string]*expr.Mask{name: m}) }
	return member("answers", expr.RowsMask(member("values", answer)))
}

// MaskOf is what the rule set's own secret fields hide of a key's value.
func (r *RuleSet) MaskOf(key string, value any) *expr.Mask {
	if _, isMap := value.(map[string]any); isMap {
		return r.secrecy.declared[key].With(r.secrecy.stored[key])
	}
	return r.secrecy.declared[key]
}

// MaskOfAnswer is what they hide of one answer to a form with the given into, which may be empty.
func (r *RuleSet) MaskOfAnswer(into string) *expr.Mask {
	return r.secrecy.declared[into].With(r.secrecy.answers[into])
}

// checkKey refuses a key from which a secret could be guessed: a run's id is a plain digest of it.
func checkKey(p *parser, n *document.Node, key *expr.Template) {
	for _, hole := range key.Holes() {
		for _, ref := range hole.Refs() {
			m := p.set.secrecy.declared[ref.Name]
			if ref.Field != "" {
				m = expr.Marked{Mask: m}.Member(ref.Field).Mask
			}
			if m != nil && !ref.Revealed {
				p.errorf(n.At(ref.Offset), "a run's id is made from its key, so readers could test guesses of the secret in %s; "+
					"use another input, or reveal()", ref.Name)
			}
		}
	}
}
