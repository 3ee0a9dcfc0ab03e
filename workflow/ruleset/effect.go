package ruleset

import (
	"time"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/expr"
)

func effectStep(spec EffectSpec) shape[*Effect] {
	// Neither secrets nor links may reach NATS.
	outbound := !spec.Local && spec.Name != "publish"
	return record(spec.Name, func(e *Effect) (keys table) {
		e.Params, e.Retry = map[string]*expr.Template{}, Retry{Attempts: 1, Backoff: time.Second}
		for _, f := range spec.Params {
			keys = append(keys, parameter(e, f))
		}
		return append(keys, optional("into", &e.Into, openKey, "The key for the result."))
	}).seeing(func(s scope) scope {
		s.outbound = outbound
		return s
	}).check(func(p *parser, n *node, e *Effect) {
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
		read: func(p *parser, n *node) {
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
	return actionList(branch).seeing(adding(sealed("", names...).locals...)).then(func(p *parser, n *node, list []*Action) {
		for i, a := range list {
			item := n.items[i]
			switch kind, known := p.kind(a.Name); {
			case !known:
			case kind.effect == nil || kind.effect.Local:
				p.errorf(item.key(a.Name), "%s holds only outbound actions, such as http and email, not %s", p.setting, a.Name)
			default:
				for _, k := range []*node{item.key("on_error"), item.get(a.Name).key("into")} {
					if k != nil {
						p.errorf(k, "an action in %s cannot have %s", p.setting, k.text)
					}
				}
			}
		}
	})
}
