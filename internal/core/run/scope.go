package run

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/look"
	"github.com/fermata/fermata/workflow/ruleset"
)

func init() {
	defineEvent[*VarsRead]("rule.read_vars", Wording{look.Neutral, look.Sliders, "Read the server's variables", ""})
}

// A scope is what an expression sees.
type scope struct {
	state   *State
	frame   *Frame
	ruleset *ruleset.RuleSet
	env     *Env
	// locals hide keys of the same name.
	locals map[string]any
	// reads, if set, collects the context keys that were read.
	reads *[]string
	// decision, if set, records the vars that were read.
	decision *decision
}

func (s *State) scopeOf(f *Frame, env *Env) *scope {
	return &scope{state: s, frame: f, ruleset: env.Rulesets[f.Ruleset], env: env}
}

func (d *decision) scope() *scope {
	s := d.scopeOf(d.top(), &d.env)
	s.decision = d
	return s
}

// MaskOf implements [expr.MaskedScope].
func (s *scope) MaskOf(name string, value any) *expr.Mask {
	if _, local := s.locals[name]; local {
		return nil
	}
	if name == "error" {
		if failure := s.handling(); failure != nil {
			return failure.mask()
		}
	}
	return s.frame.Secrets.maskOf(s.ruleset, name, value)
}

func (s *scope) Lookup(name string) (any, bool) {
	if value, local := s.locals[name]; local {
		return value, true
	}
	switch name {
	case "now":
		return s.env.Now, true
	case "run":
		by := s.state.StartedBy
		return map[string]any{
			"id":         s.state.ID.String(),
			"started_by": map[string]any{"kind": string(by.Kind), "name": textOrNull(by.Name), "email": textOrNull(by.Email)},
		}, true
	case "submitted":
		if s.state.Submitted == nil {
			return nil, true
		}
		return s.state.Submitted.value(), true
	case "vars":
		return s.vars(), true
	case "secrets": // their holes are filled when an effect is performed
		blanks := map[string]any{}
		for _, secret := range s.ruleset.Secrets {
			blanks[secret] = nil
		}
		return blanks, true
	case "error":
		if failure := s.handling(); failure != nil {
			return failure.value(), true
		}
	}
	if s.reads != nil && !slices.Contains(*s.reads, name) {
		*s.reads = append(*s.reads, name)
	}
	value, set := s.frame.Context[name]
	return value, set
}

func (s *scope) handling() *Failure {
	for a := s.ruleset.Action(s.frame.At); a != nil; a = a.Parent {
		if a.Branch == ruleset.BranchOnError {
			return s.frame.Locals[a.Parent.Path].Error
		}
	}
	return nil
}

func (s *scope) vars() map[string]any {
	vars, fresh := map[string]any{}, map[string]string{}
	for _, name := range s.ruleset.Vars {
		value, set := s.env.Vars[name]
		if !set {
			continue
		}
		vars[name] = value
		if recorded, ok := s.state.Vars[name]; !ok || recorded != value {
			fresh[name] = value
		}
	}
	if len(fresh) > 0 && s.decision != nil {
		s.decision.record(&VarsRead{fresh}) // the writes so far may yet be undone
	}
	return vars
}

// VarsRead records vars that the run has not read before, or not with these values.
type VarsRead struct {
	Vars map[string]string `json:"vars" show:"admin"`
}

func (e *VarsRead) apply(s *State, _ time.Time) {
	if s.Vars == nil {
		s.Vars = map[string]string{}
	}
	maps.Copy(s.Vars, e.Vars)
}

func (s Submitted) value() map[string]any {
	return map[string]any{"by": s.By.String(), "kind": string(s.By.Kind), "at": expr.Text(s.At)}
}

func (f *Failure) value() map[string]any {
	v := map[string]any{"code": f.Code, "message": cmp.Or(f.Unmasked, f.Message), "status": nil, "body": f.Body}
	if f.Status != 0 {
		v["status"] = json.Number(strconv.Itoa(f.Status))
	}
	return v
}

func (f *Failure) mask() *expr.Mask {
	members := map[string]*expr.Mask{"body": f.BodyMask}
	if f.Unmasked != "" {
		members["message"] = &expr.Mask{Text: f.Message}
	}
	return expr.MapMask(members)
}

func textOrNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

// clip cuts text to about limit bytes.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
