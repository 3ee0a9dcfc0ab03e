package ruleset

import (
	"slices"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/document"
	"github.com/fermata/fermata/internal/core/expr"
)

// destinations are the parameters that say where an outbound action goes.
var destinations = []string{"to", "cc", "bcc", "url"}

// A chooser finds where the caller of a rule set could name itself as the person who answers.
type chooser struct {
	*parser
	// inputBehind maps each key that can hold a caller's own text to the input that brings it.
	inputBehind map[string]string
	scalars     map[*expr.Expr]*document.Node
}

// warnOfChosenAnswerers needs the whole file.
func (p *parser) warnOfChosenAnswerers() {
	if p.stored || p.errors > 0 {
		return
	}
	c := chooser{p, map[string]string{}, map[*expr.Expr]*document.Node{}}
	for _, u := range p.uses {
		for _, e := range u.exprs {
			c.scalars[e] = u.scalar
		}
	}
	c.followInputs()
	for _, a := range p.set.inOrder {
		if step, ok := a.Step.(askingStep); ok {
			step.checkChoosers(c)
		}
	}
}

// followInputs takes no heed of the order of writes, since a loop can bring a later one first.
func (c chooser) followInputs() {
	writes := map[string][]write{} // by the key that they read
	for _, a := range c.set.inOrder {
		for _, w := range writesOf(a) {
			for _, ref := range w.value.Refs() {
				if from := writes[ref.Name]; len(from) == 0 || from[len(from)-1] != w {
					writes[ref.Name] = append(from, w)
				}
			}
		}
	}
	var reached []string
	for _, f := range c.set.Inputs {
		if isFree(f) {
			c.inputBehind[f.Name], reached = f.Name, append(reached, f.Name)
		}
	}
	carried := map[*expr.Expr][]expr.Ref{}
	for ; len(reached) > 0; reached = reached[1:] {
		for _, w := range writes[reached[0]] {
			if c.inputBehind[w.key] != "" {
				continue
			}
			if _, known := carried[w.value]; !known {
				carried[w.value] = w.value.Carried()
			}
			if slices.ContainsFunc(carried[w.value], func(ref expr.Ref) bool { return ref.Name == reached[0] }) {
				c.inputBehind[w.key], reached = c.inputBehind[reached[0]], append(reached, w.key)
			}
		}
	}
}

// isFree reports whether a caller can put an address of its own into an input.
func isFree(f *forms.Field) bool {
	if f.Items != nil {
		return isFree(f.Items)
	}
	return len(f.Options) == 0 &&
		!slices.Contains([]forms.Type{forms.Boolean, forms.Number, forms.Integer, forms.Date, forms.DateTime}, f.Type)
}

// A write puts an expression's value into a key.
type write struct {
	key   string
	value *expr.Expr
}

func writesOf(a *Action) []write {
	if step, ok := a.Step.(writingStep); ok {
		return step.writes()
	}
	return nil
}

func writesInto(key string, t *expr.Template) (writes []write) {
	for _, hole := range holesOf(t) {
		writes = append(writes, write{key, hole})
	}
	return writes
}

func holesOf(t *expr.Template) []*expr.Expr {
	if t == nil {
		return nil
	}
	return t.Holes()
}

func sendsLink(e *Effect) bool {
	for _, t := range e.Params {
		for _, hole := range holesOf(t) {
			if ref, late := LateRef(hole); late && ref.Name == "link" {
				return true
			}
		}
	}
	return false
}

func (c chooser) warn(t *expr.Template, what string) {
	for _, hole := range holesOf(t) {
		for _, ref := range hole.Carried() {
			if input, scalar := c.inputBehind[ref.Name], c.scalars[hole]; input != "" && scalar != nil {
				c.warnf(scalar.At(ref.Offset), "the input %q chooses %s, so the caller chooses who answers; "+
					"if it must not, give the input options or look the person up", input, what)
				return
			}
		}
	}
}
