package ruleset

import (
	"strings"

	"github.com/fermata/fermata/internal/core/document"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/look"
)

func init() {
	register(setStep, actionKind{
		name: "set", order: 10,
		doc: "Write context keys, in order.",
	})
}

// Set writes context keys in order.
type Set struct{ Assignments []Assignment }

// An Assignment gives one key a value.
type Assignment struct {
	Key   string
	Value *expr.Template
}

var setStep = shape[*Set]{typed("object"), func(p *parser, n *document.Node) *Set {
	s := &Set{}
	p.isMap(n, "set")
	for i, k := range n.Keys {
		s.Assignments = append(s.Assignments, Assignment{openKey.read(p, k), p.template(n.Items[i])})
	}
	return s
}}

func (s *Set) summary() Summary {
	var keys []string
	for _, assignment := range s.Assignments {
		keys = append(keys, assignment.Key)
	}
	return Summary{Icon: look.Equals, Detail: strings.Join(keys, ", ")}
}

func (s *Set) writes() (writes []write) {
	for _, assignment := range s.Assignments {
		writes = append(writes, writesInto(assignment.Key, assignment.Value)...)
	}
	return writes
}
