package formpage

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/ui/internal/web"
	"github.com/fermata/fermata/workflow/fault"
)

// A View is all that the form page shows.
type View struct {
	Visit
	Nonce, chosen string
	Controls      []*web.Control
	Buttons       *web.Control   // nil if the form has one submit button
	recipient     *web.Control   // of a hand-over
	All           []*web.Control // at every depth, in the page's order

	failure  *web.Outcome  // a refusal that is no field's fault
	Problems []web.Pointer // bad values
	Revealed []web.Pointer // fields that the answer brought out and nobody has seen
	live     bool          // some condition depends on what is typed
	uploads  bool
}

// A viewBuilder walks a draft's fields, and hands each problem to the control that it is about.
type viewBuilder struct {
	*Draft
	page       *View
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

// View lays out the draft, with each problem of a refusal, which may be nil, beside its input.
func (d *Draft) View(refusal *fault.Error) *View {
	page := &View{Visit: d.Visit, Nonce: d.nonce(), chosen: d.chosen, recipient: recipientControl()}
	b := viewBuilder{Draft: d, page: page, unseen: map[string]bool{}, rowNumbers: rowNumbers(d.inputs)}
	for _, name := range d.inputs[web.UnseenInput] {
		b.unseen[name] = true
	}
	if refusal != nil {
		b.unclaimed = maps.Clone(refusal.Fields)
		if len(refusal.Fields) == 0 {
			page.failure = new(web.Explain(refusal))
		}
	}
	page.Controls = b.members(d.Form.Fields, slot{value: d.values, prefill: d.prefill})
	if f := answerButtons(d.Form.Fields); f != nil {
		i := slices.IndexFunc(page.Controls, func(c *web.Control) bool { return c.Name == f.Name })
		page.Buttons = page.Controls[i]
		page.Buttons.QuietLabel = f.Label == ""
		page.Controls = slices.Delete(page.Controls, i, i+1)
	}
	for _, path := range slices.Sorted(maps.Keys(b.unclaimed)) {
		page.Problems = append(page.Problems, web.Pointer{Text: "“" + path + "” " + b.unclaimed[path]})
	}
	return page
}

func (b *viewBuilder) members(fields forms.Fields, parent slot) []*web.Control {
	values, _ := parent.value.(map[string]any)
	prefill, _ := parent.prefill.(map[string]any)
	controls := make([]*web.Control, len(fields))
	for i, f := range fields {
		at := parent.inside(f.Name, f.Name, f.Name)
		at.value, at.prefill = values[f.Name], prefill[f.Name]
		label := cmp.Or(f.Label, web.Humanize(f.Name))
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

func (b *viewBuilder) control(f *forms.Field, label string, at slot) *web.Control {
	at.secret, at.readOnly = at.secret || f.Secret, at.readOnly || f.ReadOnly
	state := b.states[at.statePath]
	c := &web.Control{
		Name: at.name, ID: "f-" + at.name, Label: label, Description: f.Description,
		Required: state.Required, Hidden: state.Hidden, InRow: at.inRow,
	}
	b.page.All = append(b.page.All, c)
	if c.Hidden && f.ShowWhen != nil && !readsForm(f.ShowWhen) {
		c.Widget = web.AbsentWidget // nothing typed can show it, so its prefill stays off the page
		return c
	}
	b.page.live = b.page.live || readsForm(f.ShowWhen) || readsForm(f.RequireWhen)
	c.Unseen = c.Hidden && f.ShowWhen != nil
	chooseWidget(c, f, at)
	b.claimProblems(c, at)
	b.noteRevealed(c, at)
	switch c.Widget {
	case web.GroupWidget:
		c.Children = b.members(f.Fields, at)
	case web.ListWidget:
		b.rows(c, f, at)
	case web.FileWidget:
		b.page.uploads = true
	}
	return c
}

func (b *viewBuilder) claimProblems(c *web.Control, at slot) {
	own := at.path
	if b.uploadFailed {
		own = at.name
	}
	for _, path := range slices.Sorted(maps.Keys(b.unclaimed)) {
		if path == own || c.Widget == web.CheckboxesWidget && strings.HasPrefix(path, at.path+".") {
			c.Problem = c.Label + " " + b.unclaimed[path]
			b.page.Problems = append(b.page.Problems, web.Pointer{ID: c.ID, Text: at.label + " " + b.unclaimed[path]})
			delete(b.unclaimed, path)
		}
	}
}

// noteRevealed holds back an answer that brings out a field which the page had hidden. One that is
// required and empty needs no help, as the engine will refuse it; one that was filled in was seen.
func (b *viewBuilder) noteRevealed(c *web.Control, at slot) {
	if !b.unseen[c.Name] || c.Hidden || c.Required && expr.Text(at.value) == "" {
		return
	}
	if blank(at.value) || at.prefill != nil {
		b.page.Revealed = append(b.page.Revealed, web.Pointer{ID: c.ID, Text: at.label})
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
