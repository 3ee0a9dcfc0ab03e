package formpage

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/ui/internal/web"
)

const maxRows = 1000 // past it, the page offers no more

// rowNumbers gives the numbers of the rows that were posted, in order, by the name of their list.
func rowNumbers(inputs url.Values) map[string][]int {
	const deepest = 64
	numbers := map[string][]int{}
	for name := range inputs {
		end := 0
		for _, step := range strings.SplitN(name, ".", deepest) {
			if n, err := strconv.Atoi(step); err == nil && end > 0 {
				numbers[name[:end-1]] = append(numbers[name[:end-1]], n)
			}
			end += len(step) + 1
		}
	}
	for list, found := range numbers {
		slices.Sort(found)
		numbers[list] = slices.Compact(found)
	}
	return numbers
}

// rows fills a list's control. A row keeps its number, which ties it to its prefill, and a new one
// gets a number that no prefilled row has.
func (b *viewBuilder) rows(list *web.Control, f *forms.Field, at slot) {
	values, _ := at.value.([]any)
	prefill, _ := at.prefill.([]any)
	numbers := b.rowNumbers[at.name]
	if len(numbers) != len(values) {
		numbers = make([]int, len(values))
		for i := range numbers {
			numbers[i] = i
		}
	}
	editable := !at.readOnly && !f.Items.ReadOnly
	added := b.inputs.Get(web.AddInput) == at.name
	removed := strings.TrimRight(b.inputs.Get(web.RemoveInput), "0123456789") == at.name+"."
	item := forms.Fields{f.Items}
	fresh := item.Mask(item.Prefill())[f.Items.Name]
	// An empty list starts with a row, unless leaving that row alone would add it to the answer.
	if editable && (added || len(values) == 0 && !removed && (list.Required || blankRow(f, fresh))) {
		next := len(prefill)
		if len(numbers) > 0 {
			next = max(next, numbers[len(numbers)-1]+1)
		}
		values, numbers = append(slices.Clip(values), fresh), append(slices.Clip(numbers), next)
	}

	submitted := 0
	for i, value := range values {
		position := "blank"
		if !blankRow(f, value) {
			position = strconv.Itoa(submitted)
			submitted++
		}
		row := at.inside(strconv.Itoa(numbers[i]), position, "0")
		row.value, row.prefill, row.inRow = value, nil, true
		if n := numbers[i]; 0 <= n && n < len(prefill) {
			row.prefill = prefill[n]
		}
		label := cmp.Or(f.Items.Label, "Item") + " " + strconv.Itoa(i+1)
		row.label = at.label + ", " + label
		c := b.control(f.Items, label, row)
		c.IsRow, c.QuietLabel = true, c.Widget != web.GroupWidget && c.Widget != web.ListWidget && c.Widget != web.CheckboxWidget
		list.Children = append(list.Children, c)
	}
	list.Editable = editable
	list.CanAdd = editable && int64(len(values)) < upperBound(f, maxRows)
	list.RowNoun = strings.ToLower(cmp.Or(f.Items.Label, "item"))
	list.Autofocus = removed
	if added && editable {
		list.Children[len(values)-1].FocusFirst()
	}
}

// blankRow reports whether the submission leaves the row out.
func blankRow(list *forms.Field, row any) bool {
	return forms.Fields{list}.DropBlankRows(map[string]any{list.Name: []any{row}})[list.Name] == nil
}
