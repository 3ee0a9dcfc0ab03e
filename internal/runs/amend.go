package runs

import (
	"context"
	"strings"

	"github.com/google/uuid"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/base/permit"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// Extend moves a link's deadline: until is a duration to add, or a time. The id of a run stands for its latest open link.
func (svc *Service) Extend(ctx context.Context, p access.Principal, linkOrRun, until string) (OpenForm, error) {
	return svc.amend(ctx, p, linkOrRun, func(f *run.Form) (run.Command, error) {
		deadline, err := host.ParseDeadline("until", until, f.ExpiresAt)
		return &run.FormExtended{Pause: f.Pause, By: p.Actor, ExpiresAt: deadline}, err
	})
}

// RevokeLink replaces a link with a new one, and leaves its form open. The id of a run stands for its latest open link.
func (svc *Service) RevokeLink(ctx context.Context, p access.Principal, linkOrRun string) (OpenForm, error) {
	return svc.amend(ctx, p, linkOrRun, func(f *run.Form) (run.Command, error) {
		return &run.FormRevoked{Pause: f.Pause, By: p.Actor}, nil
	})
}

func (svc *Service) amend(
	ctx context.Context,
	p access.Principal,
	linkOrRun string,
	command func(*run.Form) (run.Command, error),
) (_ OpenForm, err error) {
	if err := permit.Admin(p, "extend, revoke or reassign a form"); err != nil {
		return OpenForm{}, err
	}
	var r *liveRun
	var claim forms.Link
	if uuid.Validate(strings.TrimSpace(linkOrRun)) == nil {
		r, err = svc.holdRun(ctx, p, linkOrRun)
	} else {
		r, claim, err = svc.holdLinked(ctx, linkOrRun)
	}
	if err != nil {
		return OpenForm{}, err
	}
	defer r.release()
	var f *run.Form
	err = r.change(ctx, func() (next proposal, err error) {
		switch open := r.state.OpenForms(); {
		case claim.Run != uuid.Nil:
			named := r.state.Form(claim.Pause)
			f, err = r.pauseAt(claim, named != nil && named.Machine)
		case len(open) == 0:
			err = fault.New(fault.Conflict, "the run has no open link")
		default:
			f = open[len(open)-1]
		}
		if err == nil {
			next.command, err = command(f)
		}
		return next, err
	})
	if err != nil {
		return OpenForm{}, err
	}
	return r.openForm(p, f), nil
}
