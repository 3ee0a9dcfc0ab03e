package ruleset

import (
	"bytes"
	"maps"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/document"
	"github.com/fermata/fermata/internal/core/suggest"
)

// Parse compiles one file, and checks everything but its calls, which [Link] does. The effects
// are the outbound actions that it may use. The rule set is nil if the problems have Failed.
func Parse(f File, effects []EffectSpec) (*RuleSet, Problems) {
	return unlessBroken(parse(f, effects, false))
}

// ParseStored compiles a version that was once published. Checks belong to publishing, so it makes
// none, and fails only if the text needs an action or a parameter that is not among the effects.
func ParseStored(f File, effects []EffectSpec) (*RuleSet, Problems) {
	return unlessBroken(parse(f, effects, true))
}

func unlessBroken(set *RuleSet, problems Problems) (*RuleSet, Problems) {
	if set.broken {
		return nil, problems
	}
	return set, problems
}

// A parser reads one file.
type parser struct {
	*reporter
	set      *RuleSet
	kinds    []actionKind
	declared map[string]*declaration
	uses     []use
	// afterwards holds the checks that need the whole file.
	afterwards  []func()
	given       File
	sheetBytes  int
	overlapWork int
	patterns    patternTotal

	// What is being read.
	setting string
	scope   scope
	rule    *Rule
	action  *Action
	form    local
}

// parse gives what it could read of a broken rule set, so that its calls can be checked too.
func parse(f File, effects []EffectSpec, stored bool) (*RuleSet, Problems) {
	set := &RuleSet{File: f.Path, actions: map[string]*Action{}}
	set.input = map[string]*forms.Field{}
	p := &parser{
		reporter: &reporter{file: f.Path, source: f.Content},
		set:      set,
		given:    f,
		kinds:    actionKinds(effects),
		declared: map[string]*declaration{},
		scope:    scope{locals: everywhere},
	}
	if root := document.Read(f.Content, p.errorf); root != nil {
		p.stored = stored
		set.keys().read(p, root, "a rule set")
		for _, u := range p.uses {
			p.checkUse(u)
			p.countPatternsIn(u)
		}
		for _, check := range p.afterwards {
			check()
		}
		p.warnOfChosenAnswerers()
		set.Version, set.Source, set.written = root.Digest(), bytes.Clone(f.Content), root
	}
	for _, names := range []*[]string{&set.Calls, &set.Effects, &set.Vars, &set.Secrets} {
		slices.Sort(*names)
		*names = slices.Compact(*names)
	}
	set.broken = p.errors > 0
	return set, p.result()
}

// within names the setting that messages speak of.
func (p *parser) within(setting string, read func()) {
	outer := p.setting
	p.setting = setting
	read()
	p.setting = outer
}

func (p *parser) enter(s scope) (leave func()) {
	outer := p.scope
	p.scope = s
	return func() { p.scope = outer }
}

// unknownKey reports a key of the map n.
func (p *parser) unknownKey(n, k *document.Node, valid []string, what string) {
	defer p.unreadable()()
	switch {
	case slices.Contains(modifiers, k.Text) && p.action != nil && what == p.action.Name:
		p.errorf(k, "%s stands beside %s, not inside it", k.Text, what)
	case n.Style == yaml.FlowStyle && n.Get(k.Text).IsNull():
		p.errorf(k, "unknown key %q in %s; inside { }, put a value that holds a comma in quotes", suggest.Shorten(k.Text), what)
	default:
		p.unknown(k, k.Text, among(valid...), "unknown key %q in %s", what)
		p.respell(n, k, valid)
	}
}

// respell turns a reported key of n into the one that was probably meant, so that what stands
// under it is checked too, and what it declares is not missed elsewhere.
func (p *parser) respell(n, k *document.Node, valid []string) {
	if meant := suggest.Nearest(k.Text, p.candidates(k.Text, among(valid...))); meant != "" && n.Key(meant) == nil {
		k.Text = meant
	}
}

func (p *parser) declaredNames() []string { return slices.Sorted(maps.Keys(p.declared)) }

var onlyComments = regexp.MustCompile(`\A\x{FEFF}?(\s|---|#.*(\n|\z))*\z`)

// ParseValues reads a JSON or YAML map as a rule set's own values are read: numbers stay
// exact, and dates stay text. An error is [Problems].
func ParseValues(f File) (map[string]any, error) {
	r := &reporter{file: f.Path, source: f.Content}
	if onlyComments.Match(f.Content) {
		r.errorf(document.Start, "there are no values here; write {} for none")
	} else if root := document.Read(f.Content, r.errorf); r.errors == 0 {
		if values, ok := root.Value().(map[string]any); ok {
			return values, nil
		}
		r.errorf(root.Position, `expected names with their values, as in {"amount": 12}, not %s`, root.TypeName())
	}
	return nil, r.problems
}
