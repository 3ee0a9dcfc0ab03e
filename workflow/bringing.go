package workflow

import (
	"context"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/workflow/effect"
)

// bringingKey leads to the digests of the contents that a run's commit must find stored.
// The commit alone does not tell them from plain data that looks like a file.
type bringingKey struct{}

func bringing(ctx context.Context, value any) context.Context {
	file, isFile := run.FileOf(value)
	if !isFile {
		return ctx
	}
	digests, _ := ctx.Value(bringingKey{}).([]string)
	return context.WithValue(ctx, bringingKey{}, append(digests[:len(digests):len(digests)], file.Digest))
}

// bringingSent notes the files that callers sent with the events.
func (r *liveRun) bringingSent(ctx context.Context, events []run.Event) context.Context {
	sent := func(fields forms.Fields, values map[string]any) {
		_, _ = fields.MapFiles(values, func(_ string, value any) (any, error) { // never fails
			file, _ := run.FileOf(value)
			if prefill := (fileSearch{digest: file.Digest}); !prefill.isIn(fields, fields.Prefill()) {
				ctx = bringing(ctx, value)
			}
			return value, nil
		})
	}
	for _, event := range events {
		switch e := event.(type) {
		case *run.Started:
			if fields := r.outermost().Inputs; fields.HasFiles() {
				sent(fields, e.Inputs)
			}
		case *run.FormSubmitted:
			f := r.state.Form(e.Pause)
			if fields := f.Step(r.rulesets).Fields; fields.HasFiles() {
				sent(fields.With(f.Settings), e.Values)
			}
		case *run.FileAttached:
			if e.By.Kind != "" {
				ctx = bringing(ctx, valueOf(e.File))
			}
		}
	}
	return ctx
}

// bringingResult notes the file that an action such as save gave.
func bringingResult(ctx context.Context, action effect.Action, call effect.Call, result any) context.Context {
	if action.GivesFile != nil && action.GivesFile(call.Params) {
		return bringing(ctx, result)
	}
	return ctx
}
