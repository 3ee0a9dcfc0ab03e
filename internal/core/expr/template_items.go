package expr

// ItemParts gives the [Template.Parts] of each item of a list that has holes, and nil for any other template.
func (t *Template) ItemParts(holes []any) (items [][]Part) {
	if t.keys != nil {
		return nil
	}
	for _, item := range t.items {
		items = append(items, item.Parts(holes[:len(item.holes)]))
		holes = holes[len(item.holes):]
	}
	return items
}
