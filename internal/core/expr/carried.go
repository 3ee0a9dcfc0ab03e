package expr

import (
	"slices"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
)

// Carried lists the uses of variables whose value can end up in the expression's. It leaves out those
// that only choose among other values: in the condition of ?:, in an index, or in a filter's test.
func (e *Expr) Carried() []Ref {
	tree, _, _ := parse(e.source) // it has compiled
	choosing := map[string]int{}
	countChoosing(tree.Expr(), false, choosing)
	uses := map[string]int{}
	for _, ref := range e.refs {
		uses[ref.Name]++
	}
	return slices.DeleteFunc(slices.Clone(e.refs), func(ref Ref) bool { return uses[ref.Name] <= choosing[ref.Name] })
}

// countChoosing counts, for each name, its uses that only choose.
func countChoosing(e ast.Expr, chooses bool, counts map[string]int) {
	var parts []ast.Expr
	switch e.Kind() {
	case ast.IdentKind:
		if chooses {
			counts[e.AsIdent()]++
		}
	case ast.SelectKind:
		parts = append(parts, e.AsSelect().Operand())
	case ast.ListKind:
		parts = e.AsList().Elements()
	case ast.MapKind:
		for _, entry := range e.AsMap().Entries() {
			parts = append(parts, entry.AsMapEntry().Key(), entry.AsMapEntry().Value())
		}
	case ast.CallKind:
		call := e.AsCall()
		if call.IsMemberFunction() {
			parts = append(parts, call.Target())
		}
		for i, arg := range call.Args() {
			position, known := choosingArgument[call.FunctionName()]
			countChoosing(arg, chooses || known && i == position, counts)
		}
	}
	for _, part := range parts {
		countChoosing(part, chooses, counts)
	}
}

var choosingArgument = map[string]int{operators.Conditional: 0, operators.Index: 1, operators.OptIndex: 1, "filter": 1}
