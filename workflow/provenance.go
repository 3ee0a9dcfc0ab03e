package workflow

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/google/uuid"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/workflow/effect"
)

// Any JSON can be shaped like a file, so a digest proves nothing. A run opens only the
// contents that it was given: in a file field, by load or save, or as an attachment.

var errNotAFile = &effect.Error{Code: "invalid_parameters", Message: "the value is not a file from a file field, load or save", Permanent: true}

// openValue opens the content of a file value, for an action of a run that the caller does not hold.
func (e *Engine) openValue(ctx context.Context, id uuid.UUID, value any) (io.ReadSeekCloser, error) {
	file, ok := run.FileOf(value)
	if !ok {
		return nil, errNotAFile
	}
	switch given, err := e.wasGiven(ctx, id, uuid.Nil, file.Digest); {
	case err != nil:
		return nil, err
	case !given:
		return nil, errNotAFile
	}
	return e.openContent(ctx, file.Digest)
}

// wasGiven reports whether a run was given a content. If heir is not zero, only what that linked run inherited counts.
func (e *Engine) wasGiven(ctx context.Context, id, heir uuid.UUID, digest string) (bool, error) {
	r, err := e.hold(ctx, id)
	if err != nil {
		return false, err
	}
	search := fileSearch{liveRun: r, heir: heir, digest: digest}
	err = e.journal.Replay(ctx, runStream(id), 0, search.read)
	r.release()
	if err != nil || search.given || search.copiedFrom == uuid.Nil {
		return search.given, err
	}
	given, err := e.wasGiven(ctx, search.copiedFrom, id, digest)
	if errors.Is(err, eventlog.ErrErased) { // erasing one run must not take the files of another
		return true, nil
	}
	return given, err
}

// A fileSearch reads a held run's history for the event that gave it a content.
type fileSearch struct {
	*liveRun
	heir   uuid.UUID
	digest string

	given bool
	// copiedFrom is the run whose context this one began with, if the digest was in it.
	copiedFrom uuid.UUID
	// givenAfter is the latest pause that had been answered when the content came.
	givenAfter int
	request    eventlog.Event
}

func (s *fileSearch) read(c eventlog.Commit) (more bool, err error) {
	for _, stored := range c.Events {
		if stored.Type == "effect.requested" {
			s.request = stored
		}
		if !bytes.Contains(stored.Data, []byte(s.digest)) && (s.heir == uuid.Nil || stored.Type != "form.submitted") {
			continue
		}
		event, err := run.Decode(stored.Type, stored.Data)
		if err != nil {
			return false, err
		}
		answer, _ := event.(*run.FormSubmitted)
		switch {
		case answer != nil && answer.Run != uuid.Nil && answer.Run == s.heir:
			s.given = s.gives(answer) || s.given && s.givenAfter < answer.Pause
			return false, nil
		case s.given, answer != nil && answer.Run != uuid.Nil:
			continue
		case answer != nil:
			s.givenAfter = answer.Pause
		}
		s.given = s.gives(event)
	}
	return c.Version < s.version && (!s.given || s.heir != uuid.Nil), nil
}

func (s *fileSearch) gives(event run.Event) bool {
	switch e := event.(type) {
	case *run.Started:
		s.copiedFrom = e.LinkedFrom
		singleAction := s.outermost().Name != e.Ruleset // whose caller has the operator's trust
		return singleAction || s.isIn(s.outermost().Inputs, e.Inputs)
	case *run.FormSubmitted:
		f := s.state.Form(e.Pause)
		fields := f.Step(s.rulesets).Fields.With(f.Settings)
		return s.isIn(fields, e.Values) && !s.isIn(fields, fields.Prefill())
	case *run.EffectCompleted:
		return s.is(e.Result) && s.gaveFile(e)
	case *run.FileAttached:
		return e.Digest == s.digest && e.By.Kind != ""
	}
	return false
}

func (s *fileSearch) is(value any) bool {
	file, ok := run.FileOf(value)
	return ok && file.Digest == s.digest
}

func (s *fileSearch) isIn(fields forms.Fields, values map[string]any) (found bool) {
	_, _ = fields.MapFiles(values, func(_ string, value any) (any, error) { // never fails
		found = found || s.is(value)
		return value, nil
	})
	return found
}

// gaveFile tells a file from data that looks like one. A run awaits an effect whose result it keeps, so its request is the latest.
func (s *fileSearch) gaveFile(e *run.EffectCompleted) bool {
	givesFile := s.engine.actions[e.Action].GivesFile
	if givesFile == nil {
		return false
	}
	event, _ := run.Decode(s.request.Type, s.request.Data)
	request, ok := event.(*run.EffectRequested)
	if !ok {
		return false
	}
	params, _ := request.Params(s.rulesets, func(expr.Ref) any { return nil })
	return givesFile(params)
}
