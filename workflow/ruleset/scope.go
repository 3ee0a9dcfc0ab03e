package ruleset

import (
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/fermata/fermata/internal/core/expr"
)

// A scope is what an expression can see.
type scope struct {
	locals []local
	// only is empty where the context is in sight. Elsewhere it says what is seen in its place.
	only string
	// outbound is set in the parameters that are given secrets and the link.
	outbound bool
}

// A local is a name that is no context key. With nil fields, any can be selected.
type local struct {
	name   string
	fields []string
}

var (
	everywhere = []local{
		{"run", []string{"id", "started_by"}},
		{"submitted", []string{"by", "kind", "at"}},
		{name: "now"},
		{name: "vars"},
	}
	reservedNames = []string{"run", "now", "submitted", "vars", "secrets"}
	starterFields = []string{"kind", "name", "email"}
	errorLocal    = local{"error", []string{"code", "message", "status", "body"}}

	// homes says where each local name applies.
	homes = map[string]string{
		"error":     "on_error",
		"form":      "show_when, require_when and veto",
		"link":      "notify and send",
		"assignees": "notify",
	}

	starterField = regexp.MustCompile(`^run\s*\.\??\s*started_by\s*\.\??\s*(\w+)(\s*\()?`)
)

func (s scope) with(locals ...local) scope {
	s.locals = slices.Concat(locals, s.locals)
	return s
}

func adding(locals ...local) func(scope) scope {
	return func(s scope) scope { return s.with(locals...) }
}

// sealed is a scope without the context.
func sealed(only string, names ...string) scope {
	s := scope{only: only}
	for _, name := range names {
		s.locals = append(s.locals, local{name: name})
	}
	return s
}

// LateRef reports whether a hole is secrets.NAME or link and nothing else. Such a hole is filled
// only when its effect is performed. Whether link is the local name, as in notify and send, or a
// context key is for the caller to say.
func LateRef(hole *expr.Expr) (expr.Ref, bool) {
	ref, alone := hole.Alone()
	if alone && (ref.Name == "secrets" && ref.Field != "" || ref.Name == "link" && ref.Field == "") {
		return ref, true
	}
	return expr.Ref{}, false
}

// A use is the expressions of one scalar. They are checked once every key has been declared.
type use struct {
	scalar *node
	exprs  []*expr.Expr
	scope  scope
}

func (p *parser) checkUse(u use) {
	rest, passed := u.scalar.text, 0
	for _, e := range u.exprs {
		for _, ref := range e.Refs() {
			for ; passed < ref.Offset; passed++ {
				_, size := utf8.DecodeRuneInString(rest)
				rest = rest[size:]
			}
			p.checkRef(u, e, ref)
			if ref.Name != "run" || u.scope.only != "" {
				continue
			}
			// A Ref holds only the first field, so the second is read from the text.
			if m := starterField.FindStringSubmatch(rest); m != nil && m[2] == "" && !slices.Contains(starterFields, m[1]) {
				p.unknown(inside{u.scalar, ref.Offset}, m[1], among(starterFields...), "unknown field %q of run.started_by")
			}
		}
	}
}

func (p *parser) checkRef(u use, e *expr.Expr, ref expr.Ref) {
	at := inside{u.scalar, ref.Offset}
	i := slices.IndexFunc(u.scope.locals, func(l local) bool { return l.name == ref.Name })
	declared := p.declared[ref.Name]
	switch {
	case i < 0 && ref.Name == "secrets", i >= 0 && ref.Name == "link" && u.scope.only == "":
		p.checkLate(at, u.scope, e, ref)
	case i >= 0:
		fields := u.scope.locals[i].fields
		if ref.Name == "vars" && ref.Field != "" {
			p.set.Vars = append(p.set.Vars, ref.Field)
		}
		if fields != nil && ref.Field != "" && !slices.Contains(fields, ref.Field) {
			p.unknown(at, ref.Field, among(fields...), "unknown field %q of %s", ref.Name)
		}
	case u.scope.only != "":
		p.unknown(at, ref.Name, u.scope.names, "unknown name %q: %s", u.scope.only)
	case declared != nil:
		p.checkField(at, ref, declared)
	case homes[ref.Name] != "":
		p.errorf(at, "%s is known only in %s", ref.Name, homes[ref.Name])
	default:
		visible := func() []string { return append(p.declaredNames(), u.scope.names()...) }
		p.unknown(at, ref.Name, visible, "unknown name %q")
	}
}

func (p *parser) checkLate(at place, s scope, e *expr.Expr, ref expr.Ref) {
	written := "link"
	if ref.Name == "secrets" {
		written = "secrets.NAME"
	}
	switch _, alone := LateRef(e); {
	case !s.outbound:
		p.errorf(at, "%s can be used only in the parameters of http, email and a program's own outbound actions", written)
	case !alone:
		p.errorf(at, "%s must stand alone in its hole, as in {{ %[1]s }}", written)
	case ref.Name == "secrets":
		p.set.Secrets = append(p.set.Secrets, ref.Field)
	}
}

func (s scope) names() []string {
	names := make([]string, len(s.locals))
	for i, l := range s.locals {
		names[i] = l.name
	}
	return names
}
