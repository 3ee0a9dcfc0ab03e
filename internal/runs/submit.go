package runs

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/base/permit"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// personWait is how long a person's answer waits for the run: a page shows no result anyway.
const personWait = 2 * time.Second

// A Submission answers a form.
type Submission struct {
	// Values may hold any values that have a JSON form. A field that is left out keeps its prefill.
	Values map[string]any `json:"values"`
	// ID makes a repeat by the same caller count once.
	ID string `json:"submission_id,omitempty"`
}

// Submit answers the form behind a link, and waits as [Service.Start] does. A later
// use of a many-use link returns the result of the run that it started.
func (svc *Service) Submit(ctx context.Context, p access.Principal, link string, s Submission) (Result, error) {
	r, err := svc.holdAnswered(ctx, p, link, s)
	if err != nil {
		return Result{}, err
	}
	defer r.release()
	if p.Kind == access.KindLink || p.Kind == access.KindUser {
		return r.settle(ctx, p, personWait, stopped)
	}
	return r.settle(ctx, p, maxWait, stopped)
}

// holdAnswered commits a submission, unless it is a repeat, and holds the run that it resumed.
func (svc *Service) holdAnswered(ctx context.Context, p access.Principal, link string, s Submission) (*liveRun, error) {
	if len(s.ID) > maxKeyBytes {
		return nil, fault.New(fault.TooLarge, "a submission id has at most %d bytes", maxKeyBytes)
	}
	values, err := ownValues(s.Values)
	if err != nil {
		return nil, err
	}
	command := run.Submit{By: p, Values: values}
	if s.ID != "" {
		command.Key, command.Digest = host.DigestOf(permit.Key(p), s.ID), host.DigestOf(expr.Text(values))
	} else if call := callIn(ctx); call != nil {
		command.Key = call.deed.String()
	}
	r, claim, err := svc.holdLinked(ctx, link)
	if err != nil {
		return nil, err
	}
	var linked uuid.UUID
	err = r.change(ctx, func() (next proposal, err error) {
		next, linked, err = r.proposeAnswer(ctx, claim, command)
		return next, err
	})
	if err == nil && linked == uuid.Nil {
		return r, nil
	}
	defer r.release()
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(r.state.Forks, func(f run.Fork) bool { return f.Run == linked }); i >= 0 {
		return r.holdBranch(ctx, r.state.Forks[i])
	}
	return svc.hold(ctx, linked)
}

// proposeAnswer also names the linked run, if this is a later use of the link.
func (r *liveRun) proposeAnswer(ctx context.Context, link forms.Link, command run.Submit) (next proposal, linked uuid.UUID, err error) {
	f, err := r.formAt(ctx, command.By, link, "submit_form")
	if err != nil {
		return next, linked, err
	}
	if receipt, repeated := f.Receipts[command.Key]; repeated {
		if receipt.Digest != command.Digest {
			err = fault.New(fault.KeyReused, "this submission id was already used with other values")
		}
		return next, receipt.Run, err
	}
	if err := cmp.Or(f.UsableBy(command.By, journal.Now()), f.Admits(command.By)); err != nil {
		return next, linked, err
	}
	command.Values, next.contents, err = r.service.files.AdmitFiles(ctx, f.Step(r.rulesets).Fields.With(f.Settings), command.Values)
	if err != nil {
		return next, linked, fault.From(err)
	}
	if command.Pause = f.Pause; f.Pause != r.state.Pause {
		command.Run, err = uuid.NewV7()
	}
	next.command = command
	return next, command.Run, err
}

// CheckCallback refuses a link that is no receive's, so that a body need not be read for it.
func (svc *Service) CheckCallback(ctx context.Context, link string) error {
	r, claim, err := svc.holdLinked(ctx, link)
	if err != nil {
		return err
	}
	defer r.release()
	_, err = r.pauseAt(claim, true)
	return err
}

// Deliver resumes a run that waits in a receive. The link is all the proof that the caller needs.
func (svc *Service) Deliver(ctx context.Context, link string, body any) error {
	body, err := expr.Normalize(body)
	if err != nil {
		return fault.New(fault.InvalidValues, "%v", err)
	}
	r, claim, err := svc.holdLinked(ctx, link)
	if err != nil {
		return err
	}
	defer r.release()
	return r.change(ctx, func() (proposal, error) {
		_, err := r.pauseAt(claim, true)
		return proposal{command: &run.Received{Pause: claim.Pause, Body: r.redactor().value(body)}}, err
	})
}
