package files

import (
	"context"
	"slices"

	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/workflow/effect"
)

// bringingKey leads to the digests of the contents that a run's commit must find stored.
// The commit alone does not tell them from plain data that looks like a file.
type bringingKey struct{}

// Bringing notes, if value is a file, that the commit made with the context needs its content.
func Bringing(ctx context.Context, value any) context.Context {
	file, isFile := run.FileOf(value)
	if !isFile {
		return ctx
	}
	digests, _ := ctx.Value(bringingKey{}).([]string)
	return context.WithValue(ctx, bringingKey{}, append(slices.Clip(digests), file.Digest))
}

// BringingResult notes the file that an action such as save gave.
func BringingResult(ctx context.Context, action effect.Action, call effect.Call, result any) context.Context {
	if action.GivesFile != nil && action.GivesFile(call.Params) {
		return Bringing(ctx, result)
	}
	return ctx
}
