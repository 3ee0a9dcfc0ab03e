package ruleset

import (
	"maps"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/fermata/fermata/internal/core/document"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/suggest"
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
	scalar *document.Node
	exprs  []*expr.Expr
	scope  scope
}

func (p *parser) checkUse(u use) {
	rest, passed := u.scalar.Text, 0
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
				p.unknown(u.scalar.At(ref.Offset), m[1], among(starterFields...), "unknown field %q of run.started_by")
			}
		}
	}
}

func (p *parser) checkRef(u use, e *expr.Expr, ref expr.Ref) {
	at := u.scalar.At(ref.Offset)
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

func (p *parser) checkLate(at document.Place, s scope, e *expr.Expr, ref expr.Ref) {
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

// A declaration is all that is known of one context key, from every place that writes it.
type declaration struct {
	// open is set once something writes a value of unknown form. Until then the key holds a
	// map of fields, or the outputs of one of callees.
	open    bool
	fields  map[string]bool
	callees map[string]bool
}

// contextKey names a key without declaring it.
var contextKey = plainText.check(func(p *parser, n *document.Node, name string) {
	if p.checkName(n) && slices.Contains(reservedNames, name) {
		p.errorf(n, "%q is reserved; choose another name", name)
	}
}).describedAs(func() schema { return schema{"type": "string", "pattern": "^[A-Za-z_][A-Za-z0-9_]*$"} })

// openKey declares a key that may hold anything.
var openKey = contextKey.then(func(p *parser, _ *document.Node, name string) { p.declare(name).open = true })

func (p *parser) checkName(n *document.Node) bool {
	ok := expr.ValidName(n.Text)
	if !ok {
		p.errorf(n, "%q cannot be a name: use letters, digits and _, with no digit first and no keyword such as in or null",
			suggest.Shorten(n.Text))
	}
	return ok
}

func (p *parser) declare(name string) *declaration {
	if name == "" {
		return &declaration{}
	}
	if p.declared[name] == nil {
		p.declared[name] = &declaration{}
	}
	return p.declared[name]
}

func (d *declaration) holds(fields []string) {
	if d.fields == nil {
		d.fields = map[string]bool{}
	}
	for _, name := range fields {
		d.fields[name] = true
	}
}

func (d *declaration) holdsOutputsOf(callee string) {
	if d.callees == nil {
		d.callees = map[string]bool{}
	}
	d.callees[callee] = true
}

func (d *declaration) fieldNames() []string { return slices.Sorted(maps.Keys(d.fields)) }

func (p *parser) checkField(at document.Place, ref expr.Ref, d *declaration) {
	switch {
	case d.open, ref.Field == "", d.fields[ref.Field]:
	case d.callees != nil:
		p.set.resultUses = append(p.set.resultUses, resultUse{at, ref, d})
	case d.fields != nil:
		p.unknown(at, ref.Field, d.fieldNames, "unknown field %q of %s", ref.Name)
	}
}
