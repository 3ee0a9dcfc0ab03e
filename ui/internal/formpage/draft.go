package formpage

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"net/url"
	"strings"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/ui/internal/web"
)

// A Draft is a form with what has been typed into it so far, valid or not.
type Draft struct {
	Visit
	inputs  url.Values // nil until the page has been posted
	values  map[string]any
	prefill map[string]any // with secrets masked
	states  map[string]forms.State
	// chosen is the answer button pressed last. Conditions see it, but it answers nothing until it is pressed again.
	chosen string
	// uploadFailed means that problems are by input name, since nothing was submitted.
	uploadFailed bool
}

// BlankDraft holds only the form's prefills.
func BlankDraft(ctx context.Context, v Visit) *Draft {
	prefill := v.Form.Fields.Prefill()
	masked := v.Form.Fields.Mask(prefill)
	return &Draft{Visit: v, values: masked, prefill: masked, states: v.Form.States(ctx, prefill)}
}

// PostedDraft holds what a page sent, less the row or upload that it asked to remove.
func PostedDraft(ctx context.Context, v Visit, posted *web.Post) *Draft {
	fields := v.Form.Fields
	d := &Draft{Visit: v, inputs: posted.Inputs, uploadFailed: posted.UploadFailure != nil, prefill: fields.Mask(fields.Prefill())}
	if removed := d.inputs.Get(web.RemoveInput); removed != "" {
		maps.DeleteFunc(d.inputs, func(name string, _ []string) bool {
			return name == removed || strings.HasPrefix(name, removed+".")
		})
	}
	d.values = fields.FromPage(d.inputs)

	// Conditions see files as they will be stored, without their receipts.
	seen := mapFileRecords(fields, fields.DropBlankRows(d.values), func(file map[string]any) any {
		return map[string]any{"name": file["name"], "type": file["type"], "size": file["size"], "digest": file["digest"]}
	})
	if f := answerButtons(fields); f != nil {
		if d.chosen = cmp.Or(d.inputs.Get(f.Name), d.inputs.Get(web.ChosenInput)); d.chosen != "" {
			seen[f.Name] = d.chosen
		}
	}
	d.states = v.Form.States(ctx, seen)
	return d
}

// Answer gives the values to submit.
func (d *Draft) Answer() map[string]any {
	fields := d.Form.Fields
	return mapFileRecords(fields, fields.DropBlankRows(d.values), func(file map[string]any) any { return file })
}

func (d *Draft) nonce() string { return cmp.Or(d.inputs.Get(web.NonceInput), rand.Text()) }

// answerButtons is the field whose options submit the form. If several ask for buttons, or the one
// that does may be hidden, none is: one press could not answer the form.
func answerButtons(fields forms.Fields) *forms.Field {
	var only *forms.Field
	for _, f := range fields {
		if f.Widget != "buttons" || f.ReadOnly {
			continue
		}
		if only != nil || f.ShowWhen != nil || f.Secret {
			return nil
		}
		only = f
	}
	return only
}

// Preview draws fields that belong to no run, with their prefills.
func Preview(fields forms.Fields, states map[string]forms.State) *View {
	prefill := fields.Mask(fields.Prefill())
	d := Draft{Visit: Visit{Form: &runs.Form{Fields: fields}}, values: prefill, prefill: prefill, states: states}
	return d.View(nil)
}
