package ruleset

import (
	"cmp"
	"slices"
	"time"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/document"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/look"
)

// An EffectSpec describes an outbound action to the parser.
type EffectSpec struct {
	Name, Description string
	// Label names it in a diagram. By default that is Name with a capital.
	Label string
	// Params are its parameters, without into.
	Params forms.Fields
	// Local marks an action that stays inside the server, such as save. It sees no
	// secrets or link, and cannot stand in notify or send.
	Local bool
	// ReadOnly marks an action that changes nothing, such as load.
	ReadOnly bool
	// Broadcast marks an action whose messages others can read, such as publish. It sees no secrets or link.
	Broadcast bool
	// FailsByStatus marks an action that fails on a response with a status of 400 or more, such as http.
	// A test's result with such a status then stands for that failure.
	FailsByStatus bool
	// GivesFile, if set, reports whether a call with these parameters gives a stored file, which the run may then read.
	GivesFile func(params map[string]any) bool
	// Check, if set, judges the parameters together at check time.
	Check func(params map[string]*expr.Template) error
}

// Effect is an outbound action. Params leaves out into, which is Into.
type Effect struct {
	Spec   *EffectSpec
	Params map[string]*expr.Template
	Into   string
	Retry  Retry
}

// Retry says how often an effect is tried: Attempts is at least 1, and Backoff
// is the first delay, which doubles each time.
type Retry struct {
	Attempts int
	Backoff  time.Duration
}

func (e *Effect) resultKey() string { return e.Into }

func (e *Effect) summary() Summary {
	target := cmp.Or(e.Params["url"], e.Params["to"], e.Params["subject"], e.Params["path"])
	return Summary{Icon: look.Forward, Label: e.Spec.Label, Detail: AsWritten(target)}
}

func (e *Effect) addReach(reach map[string]bool, a *Action) {
	destination := "the action " + a.Name
	if address := e.Params["url"]; address != nil {
		destination = "the host " + hostOf(address)
		reach["contacts "+destination] = true
	}
	if to := e.Params["to"]; to != nil {
		recipients := []*expr.Template{to, e.Params["cc"], e.Params["bcc"]}
		destination = spelled(expr.List(slices.DeleteFunc(recipients, func(t *expr.Template) bool { return t == nil })))
		reach["writes to "+destination] = true
	}
	for _, param := range e.Params {
		for _, hole := range param.Holes() {
			if ref, late := LateRef(hole); late && ref.Name == "secrets" {
				reach["sends the secret "+ref.Field+" to "+destination] = true
			}
		}
	}
}

func effectStep(spec EffectSpec) shape[*Effect] {
	return record(spec.Name, func(e *Effect) (keys table) {
		e.Spec, e.Params, e.Retry = &spec, map[string]*expr.Template{}, Retry{Attempts: 1, Backoff: time.Second}
		for _, f := range spec.Params {
			keys = append(keys, parameter(e, f))
		}
		return append(keys, optional("into", &e.Into, openKey, "The key for the result."))
	}).seeing(func(s scope) scope {
		s.outbound = !spec.Local && !spec.Broadcast
		return s
	}).check(func(p *parser, n *document.Node, e *Effect) {
		if spec.Check == nil {
			return
		}
		if err := spec.Check(e.Params); err != nil {
			p.errorf(n, "%s: %v", spec.Name, err)
		}
	})
}

func parameter(e *Effect, f *forms.Field) key {
	return key{
		name:     f.Name,
		doc:      f.Description,
		required: f.Required && f.Default == nil,
		schema:   func() schema { return parameterSchema(f) },
		read: func(p *parser, n *document.Node) {
			e.Params[f.Name] = p.template(n)
			checkConstant(p.reporter, n, f)
		},
	}
}

// parameterSchema says nothing of what a list or map holds, since any part of it may be a hole.
func parameterSchema(f *forms.Field) schema {
	switch f.Type {
	case forms.Any, forms.File:
		return schema{}
	case forms.List:
		return either(listOf(anyTemplate).schema, holeSchema)()
	case forms.Object:
		return either(typed("object"), holeSchema)()
	}
	return either(func() schema { return forms.Fields{f}.Schema()["properties"].(schema)[f.Name].(schema) }, holeSchema)()
}

// outboundList is what a pause sends. Its actions see the given names and store nothing.
func outboundList(branch Branch, names ...string) shape[[]*Action] {
	return actionList(branch).seeing(adding(sealed("", names...).locals...)).then(func(p *parser, n *document.Node, list []*Action) {
		for i, a := range list {
			item := n.Items[i]
			switch kind, known := p.kind(a.Name); {
			case !known:
			case kind.effect == nil || kind.effect.Local:
				p.errorf(item.Key(a.Name), "%s holds only outbound actions, such as http and email, not %s", p.setting, a.Name)
			default:
				for _, k := range []*document.Node{item.Key("on_error"), item.Get(a.Name).Key("into")} {
					if k != nil {
						p.errorf(k, "an action in %s cannot have %s", p.setting, k.Text)
					}
				}
			}
		}
	})
}

const maxAttempts = 100

var retryPolicy = record("retry", func(r *Retry) table {
	r.Backoff = time.Second
	attempts := count.check(func(p *parser, n *document.Node, attempts int) {
		if attempts > maxAttempts {
			p.errorf(n, "attempts can be at most %d", maxAttempts)
		}
	})
	return table{
		required("attempts", &r.Attempts, attempts, "How often to try in all."),
		optional("backoff", &r.Backoff, duration, "The first delay, which doubles each time. The default is 1s."),
	}
})
