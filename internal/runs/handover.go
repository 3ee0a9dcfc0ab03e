package runs

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// HandOver gives an assignee's place on a form to another address, for which the form's notify runs.
func (svc *Service) HandOver(ctx context.Context, p access.Principal, link, to string) error {
	return svc.changePlace(ctx, p, link, func(f *run.Form) (run.Command, error) {
		if len(f.Assignees) == 0 {
			return nil, fault.New(fault.Forbidden, "this form has no assignees to hand it over").WithHint("Pass the link on.")
		}
		if err := cmp.Or(f.UsableBy(p, journal.Now()), f.Admits(p)); err != nil { // nobody else learns who has an account
			return nil, err
		}
		address, err := access.ParseEmail(to)
		if err != nil {
			return nil, fault.From(forms.Errors{"to": "must be an e-mail address"})
		}
		reason, err := svc.unreachable(ctx, f, address)
		if reason != "" && f.Findings == nil { // a gate's form is refused whatever the address
			err = fault.From(forms.Errors{"to": "this person " + reason})
		}
		return run.HandOver{Pause: f.Pause, By: p, To: address}, err
	})
}

// TakeBack returns to p the place that they handed over, unless it has been used to answer.
func (svc *Service) TakeBack(ctx context.Context, p access.Principal, link string) error {
	return svc.changePlace(ctx, p, link, func(f *run.Form) (run.Command, error) { return run.TakeBack{Pause: f.Pause, By: p}, nil })
}

func (svc *Service) changePlace(ctx context.Context, p access.Principal, link string, command func(*run.Form) (run.Command, error)) error {
	r, claim, err := svc.holdLinked(ctx, link)
	if err != nil {
		return err
	}
	defer r.release()
	return r.change(ctx, func() (next proposal, _ error) {
		f, err := r.formAt(ctx, p, claim, "submit_form")
		if err == nil {
			next.command, err = command(f)
		}
		return next, err
	})
}

// A ReassignedForm says also whether the form's notify was set off for its new assignees.
type ReassignedForm struct {
	OpenForm
	Notified bool `json:"notified"`
}

// Reassign replaces the assignees of any form, with addresses or role:NAME, and runs its notify for the
// new ones. Its answers and exclusions stand. The id of a run stands for its latest open link.
func (svc *Service) Reassign(ctx context.Context, p access.Principal, linkOrRun string, assignees []string) (ReassignedForm, error) {
	const most = 200 // as in a rule set
	var command *run.FormReassigned
	form, err := svc.amend(ctx, p, linkOrRun, func(f *run.Form) (run.Command, error) {
		refuse := func(reason string) error { return fault.From(forms.Errors{"assignees": reason}) }
		command = &run.FormReassigned{Pause: f.Pause, By: p.Actor}
		for _, text := range assignees {
			person, err := access.ParseAssignee(text)
			switch {
			case err != nil:
				return nil, refuse(err.Error())
			case slices.Contains(command.Assignees, person), len(command.Assignees) > most: // the command refuses so many
				continue
			}
			switch reason, err := svc.unreachable(ctx, f, person); {
			case err != nil:
				return nil, err
			case reason != "":
				return nil, refuse(person + " " + reason)
			}
			command.Assignees = append(command.Assignees, person)
		}
		return command, nil
	})
	return ReassignedForm{form, err == nil && command.Notified}, err
}

// unreachable says why an address or a role would have no way to answer f, or is empty.
func (svc *Service) unreachable(ctx context.Context, f *run.Form, person string) (string, error) {
	if role, isRole := strings.CutPrefix(person, access.RolePrefix); isRole {
		if members, err := svc.identity.Members(ctx, role); err != nil || len(members) > 0 {
			return "", err
		}
		return "is a role that nobody has", nil
	}
	if known, err := svc.identity.HasAccount(ctx, person); known || err != nil {
		return "", err
	}
	if removed, err := svc.identity.WasRemoved(ctx, person); removed {
		return "was removed as a user", nil
	} else if err != nil || svc.identity.AdmitsGuests() {
		return "", err
	}
	if f.AllowAgents {
		if owns, err := svc.identity.OwnsToken(ctx, person); owns || err != nil {
			return "", err
		}
	}
	return "has no account, and this server cannot mail them a link to sign in", nil
}

// A Handover is what became of a place that someone gave away.
type Handover struct {
	// Holder has the place now, and Answered says that they have used it.
	Holder   string
	Answered bool
	// Told says that a notification for Holder was sent, and Telling that one is still being tried.
	Told, Telling bool
}

// Handover tells p of the place that they gave away on an open form. It waits a moment for a notification in flight.
func (svc *Service) Handover(ctx context.Context, p access.Principal, link string) (h Handover, err error) {
	r, claim, err := svc.holdLinked(ctx, link)
	if err != nil {
		return h, err
	}
	defer r.release()
	f, err := r.formAt(ctx, p, claim, "read_form")
	if err == nil {
		err = f.Usable(journal.Now())
	}
	if err != nil {
		return h, err
	}
	if h.Holder, h.Answered = f.Holder(p.Email); h.Holder == "" {
		return h, fault.New(fault.Conflict, "you have not handed this form over")
	}
	err = r.await(ctx, p, personWait, func(s *run.State) bool {
		return !slices.ContainsFunc(s.Effects, func(e *run.Effect) bool { return e.Pause == claim.Pause && e.Attempt == 1 })
	})
	if err == nil {
		r.unlocked(func() { err = svc.traceNotice(ctx, claim, &h) })
	}
	return h, err
}

// traceNotice follows the form's notifications that name the holder, since the place came to them.
func (svc *Service) traceNotice(ctx context.Context, form forms.Link, h *Handover) error {
	pending := map[int]bool{}
	return svc.retrace(ctx, form.Run, func(m turn) (bool, error) {
		switch event := m.event.(type) {
		case *run.FormHandedOver:
			if event.Pause == form.Pause && event.To == h.Holder {
				h.Told, pending = false, map[int]bool{}
			}
		case *run.EffectRequested:
			for _, holes := range event.Holes {
				if event.Pause == form.Pause && strings.Contains(expr.Text(holes), h.Holder) {
					pending[event.Number] = true
				}
			}
		case *run.EffectCompleted:
			h.Told = h.Told || pending[event.Effect]
			delete(pending, event.Effect)
		case *run.EffectFailed:
			if event.RetryAt.IsZero() {
				delete(pending, event.Effect)
			}
		}
		h.Telling = len(pending) > 0
		return true, nil
	})
}
