package ui

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/workflow/fault"
)

// A formView is all that the form page shows.
type formView struct {
	visit
	nonce, chosen string
	controls      []*control
	buttons       *control   // nil if the form has one submit button
	recipient     *control   // of a hand-over
	all           []*control // at every depth, in the page's order

	failure  *outcome  // a refusal that is no field's fault
	problems []pointer // bad values
	revealed []pointer // fields that the answer brought out and nobody has seen
	live     bool      // some condition depends on what is typed
	uploads  bool
}

// A pointer is a line of a summary. It links to a control if it has an id.
type pointer struct{ id, text string }

// A viewBuilder walks a draft's fields, and hands each problem to the control that it is about.
type viewBuilder struct {
	*draft
	page       *formView
	unclaimed  map[string]string
	unseen     map[string]bool
	rowNumbers map[string][]int
}

// A slot is where a field stands. Its three spellings differ only in their row numbers.
type slot struct {
	name      string // in the page, where rows keep their numbers when others are removed
	path      string // in the submission, which has no blank rows
	statePath string // of the first row, since a condition holds for all alike
	label     string // with those of the fields around it

	value, prefill          any
	inRow, secret, readOnly bool
}

func (d *draft) view(refusal *fault.Error) *formView {
	page := &formView{visit: d.visit, nonce: d.nonce(), chosen: d.chosen, recipient: recipientControl()}
	b := viewBuilder{draft: d, page: page, unseen: map[string]bool{}, rowNumbers: rowNumbers(d.inputs)}
	for _, name := range d.inputs[unseenInput] {
		b.unseen[name] = true
	}
	if refusal != nil {
		b.unclaimed = maps.Clone(refusal.Fields)
		if len(refusal.Fields) == 0 {
			page.failure = new(explain(refusal))
		}
	}
	page.controls = b.members(d.form.Fields, slot{value: d.values, prefill: d.prefill})
	if f := answerButtons(d.form.Fields); f != nil {
		i := slices.IndexFunc(page.controls, func(c *control) bool { return c.name == f.Name })
		page.buttons = page.controls[i]
		page.buttons.quietLabel = f.Label == ""
		page.controls = slices.Delete(page.controls, i, i+1)
	}
	for _, path := range slices.Sorted(maps.Keys(b.unclaimed)) {
		page.problems = append(page.problems, pointer{text: "“" + path + "” " + b.unclaimed[path]})
	}
	return page
}

func (b *viewBuilder) members(fields forms.Fields, parent slot) []*control {
	values, _ := parent.value.(map[string]any)
	prefill, _ := parent.prefill.(map[string]any)
	controls := make([]*control, len(fields))
	for i, f := range fields {
		at := parent.inside(f.Name, f.Name, f.Name)
		at.value, at.prefill = values[f.Name], prefill[f.Name]
		label := cmp.Or(f.Label, humanize(f.Name))
		at.label = strings.TrimPrefix(parent.label+", "+label, ", ")
		controls[i] = b.control(f, label, at)
	}
	return controls
}

func (s slot) inside(name, path, statePath string) slot {
	join := func(parent, step string) string { return strings.TrimPrefix(parent+"."+step, ".") }
	s.name, s.path, s.statePath = join(s.name, name), join(s.path, path), join(s.statePath, statePath)
	return s
}

func (b *viewBuilder) control(f *forms.Field, label string, at slot) *control {
	at.secret, at.readOnly = at.secret || f.Secret, at.readOnly || f.ReadOnly
	state := b.states[at.statePath]
	c := &control{
		name: at.name, id: "f-" + at.name, label: label, description: f.Description,
		required: state.Required, hidden: state.Hidden, inRow: at.inRow,
	}
	b.page.all = append(b.page.all, c)
	if c.hidden && f.ShowWhen != nil && !readsForm(f.ShowWhen) {
		c.widget = absentWidget // nothing typed can show it, so its prefill stays off the page
		return c
	}
	b.page.live = b.page.live || readsForm(f.ShowWhen) || readsForm(f.RequireWhen)
	c.unseen = c.hidden && f.ShowWhen != nil
	c.choose(f, at)
	b.claimProblems(c, at)
	b.noteRevealed(c, at)
	switch c.widget {
	case groupWidget:
		c.children = b.members(f.Fields, at)
	case listWidget:
		b.rows(c, f, at)
	case fileWidget:
		b.page.uploads = true
	}
	return c
}

func (b *viewBuilder) claimProblems(c *control, at slot) {
	own := at.path
	if b.uploadFailed {
		own = at.name
	}
	for _, path := range slices.Sorted(maps.Keys(b.unclaimed)) {
		if path == own || c.widget == checkboxesWidget && strings.HasPrefix(path, at.path+".") {
			c.problem = c.label + " " + b.unclaimed[path]
			b.page.problems = append(b.page.problems, pointer{c.id, at.label + " " + b.unclaimed[path]})
			delete(b.unclaimed, path)
		}
	}
}

// noteRevealed holds back an answer that brings out a field which the page had hidden. One that is
// required and empty needs no help, as the engine will refuse it; one that was filled in was seen.
func (b *viewBuilder) noteRevealed(c *control, at slot) {
	if !b.unseen[c.name] || c.hidden || c.required && expr.Text(at.value) == "" {
		return
	}
	if blank(at.value) || at.prefill != nil {
		b.page.revealed = append(b.page.revealed, pointer{c.id, at.label})
	}
}

// blank reports whether a value holds nothing but empty inputs and unticked boxes.
func blank(value any) bool {
	switch v := value.(type) {
	case []any:
		return !slices.ContainsFunc(v, func(row any) bool { return !blank(row) })
	case map[string]any:
		return blank(slices.Collect(maps.Values(v)))
	}
	return value == false || expr.Text(value) == ""
}

func readsForm(condition *expr.Expr) bool {
	return condition != nil && slices.ContainsFunc(condition.Refs(), func(ref expr.Ref) bool { return ref.Name == "form" })
}
