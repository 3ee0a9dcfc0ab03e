package runs

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/google/uuid"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/internal/files"
)

// openValue opens the content of a file value, for an action of a run that the caller does not hold.
func (svc *Service) openValue(ctx context.Context, id uuid.UUID, value any) (io.ReadSeekCloser, error) {
	file, ok := run.FileOf(value)
	if !ok {
		return nil, files.ErrNotAFile
	}
	switch given, err := svc.wasGiven(ctx, id, uuid.Nil, file.Digest); {
	case err != nil:
		return nil, err
	case !given:
		return nil, files.ErrNotAFile
	}
	return svc.files.OpenContent(ctx, file.Digest)
}

// wasGiven reports whether a run was given a content. If heir is not zero, only what that linked run inherited counts.
func (svc *Service) wasGiven(ctx context.Context, id, heir uuid.UUID, digest string) (bool, error) {
	r, err := svc.hold(ctx, id)
	if err != nil {
		return false, err
	}
	search := fileSearch{liveRun: r, heir: heir, digest: digest}
	err = svc.Journal.Replay(ctx, journal.RunStream(id), 0, search.read)
	r.release()
	if err != nil || search.given || search.copiedFrom == uuid.Nil {
		return search.given, err
	}
	given, err := svc.wasGiven(ctx, search.copiedFrom, id, digest)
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
	givesFile := s.service.actions[e.Action].GivesFile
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

// bringingSent notes the files that callers sent with the events.
func (r *liveRun) bringingSent(ctx context.Context, events []run.Event) context.Context {
	sent := func(fields forms.Fields, values map[string]any) {
		_, _ = fields.MapFiles(values, func(_ string, value any) (any, error) { // never fails
			file, _ := run.FileOf(value)
			if prefill := (fileSearch{digest: file.Digest}); !prefill.isIn(fields, fields.Prefill()) {
				ctx = files.Bringing(ctx, value)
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
				ctx = files.Bringing(ctx, files.ValueOf(e.File))
			}
		}
	}
	return ctx
}
