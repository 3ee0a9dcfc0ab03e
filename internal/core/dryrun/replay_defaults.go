package dryrun

import (
	"slices"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/expr"
)

// tookAnotherDefault reports whether a recorded value equals a default that the draft changes.
// The record does not tell whether the caller gave that value or left it out.
func tookAnotherDefault(old, draft forms.Fields, recorded map[string]any) bool {
	return slices.ContainsFunc(draft, func(f *forms.Field) bool { return defaultDiffers(old.Get(f.Name), f, recorded[f.Name]) })
}

func defaultDiffers(old, draft *forms.Field, recorded any) bool {
	if old == nil || draft == nil {
		return false
	}
	if !expr.Equal(old.Default, draft.Default) && expr.Equal(recorded, old.Default) {
		return true
	}
	switch recorded := recorded.(type) {
	case map[string]any:
		return tookAnotherDefault(old.Fields, draft.Fields, recorded)
	case []any:
		return slices.ContainsFunc(recorded, func(item any) bool { return defaultDiffers(old.Items, draft.Items, item) })
	}
	return false
}
