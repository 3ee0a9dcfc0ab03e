package runs

import (
	"cmp"
	"context"
	"errors"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/base/admission"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/base/permit"
	"github.com/fermata/fermata/internal/base/share"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// A form has two links, which share its uses, expiry and nonce. The bearer link is proof enough of
// the right to answer, unless the form has assignees. The person-only link is no proof of anything.

// token is that of the bearer link.
func (r *liveRun) token(f *run.Form) string { return r.service.signer.Token(r.id, f.Pause, f.Nonce) }

// link is the bearer link.
func (r *liveRun) link(f *run.Form) string {
	if f.Machine {
		return r.service.BaseURL() + "/r/" + r.token(f)
	}
	return r.service.BaseURL() + "/f/" + r.token(f)
}

// tokenLike is that of the same link of f as the one shown.
func (r *liveRun) tokenLike(shown forms.Link, f *run.Form) string {
	if r.isPersonOnly(shown, f) {
		return r.personOnlyToken(f)
	}
	return r.token(f)
}

func (r *liveRun) personOnlyToken(f *run.Form) string {
	return r.service.signer.PersonOnly().Token(r.id, f.Pause, f.Nonce)
}

func (r *liveRun) isPersonOnly(link forms.Link, f *run.Form) bool {
	return !f.Machine && r.service.signer.PersonOnly().Verify(link, f.Nonce)
}

// getsPersonOnly reports whether the bearer link of f is kept from p.
func getsPersonOnly(p access.Principal, f *run.Form) bool {
	return p.Kind == access.KindAgent && !f.AllowAgents && !p.Grant.RelayLinks
}

// holdLinked holds the run that a link claims to lead to. The link is still to be verified.
func (svc *Service) holdLinked(ctx context.Context, text string) (*liveRun, forms.Link, error) {
	link, err := forms.ParseLink(text)
	if err != nil {
		return nil, link, fault.New(fault.NotFound, "%v", err)
	}
	r, err := svc.hold(ctx, link.Run)
	if errors.Is(err, eventlog.ErrErased) {
		err = permit.NoSuchLink()
	}
	if err == nil {
		if err = r.admitHolder(ctx, link); err != nil {
			r.release()
		}
	}
	return r, link, err
}

// admitHolder counts a request as a link's, if that is genuine. The links of one
// token's runs are a group, since it can make any number of them.
func (r *liveRun) admitHolder(ctx context.Context, link forms.Link) error {
	if f := r.state.Form(link.Pause); f == nil || !r.isLinkOf(link, f) {
		return nil
	}
	return admission.Admit(ctx, share.Holder{Group: "links " + r.party().Holder().Group, Member: r.id.String()})
}

func (r *liveRun) isLinkOf(link forms.Link, f *run.Form) bool {
	return r.service.signer.Verify(link, f.Nonce) || r.isPersonOnly(link, f)
}

// pauseAt verifies either link of a pause against the current state, since revoking it races with its use.
func (r *liveRun) pauseAt(link forms.Link, machine bool) (*run.Form, error) {
	f := r.state.Form(link.Pause)
	if f == nil || f.Machine != machine || !r.isLinkOf(link, f) {
		return nil, permit.NoSuchLink()
	}
	return f, nil
}

// formAt returns the form behind a link, open or not. A token needs the run in its scope, and the tool.
func (r *liveRun) formAt(ctx context.Context, p access.Principal, link forms.Link, tool string) (*run.Form, error) {
	f, err := r.pauseAt(link, false)
	switch {
	case err != nil:
		return nil, err
	case p.Kind == "", p.Kind == access.KindAgent && !p.Reaches(r.state.Ruleset):
		return nil, permit.NoSuchLink()
	case p.Kind == access.KindAgent && !p.CanUse(tool):
		return nil, permit.Tool(p, tool)
	case len(f.Assignees) > 0:
		return f, r.service.identity.RefuseRemoved(ctx, p.Email)
	case p.Kind != access.KindAgent && r.isPersonOnly(link, f):
		if err := r.needKnownPerson(ctx, p); err != nil {
			return nil, cmp.Or(f.UsableBy(p, journal.Now()), err) // signing in is in vain at a closed form
		}
	}
	return f, nil
}

// needKnownPerson guards a person-only link to a form without assignees. Having proved some address
// is not enough, since an agent may have a mailbox of its own.
func (r *liveRun) needKnownPerson(ctx context.Context, p access.Principal) error {
	switch {
	case p.IsAdmin():
		return nil
	case p.Kind != access.KindUser:
		return fault.New(fault.SignInRequired, "this link opens only for a person who has signed in")
	case p.Email != "" && p.Email == r.tokenOwner():
		return r.service.identity.RefuseRemoved(ctx, p.Email)
	}
	known, err := r.service.identity.HasAccount(ctx, p.Email)
	if err == nil && !known {
		return fault.New(fault.NotAssignee, "this link opens only for someone with an account, or for the owner of the token that asked")
	}
	return err
}

// tokenOwner is the address of the owner of the token that started the run, or empty.
func (r *liveRun) tokenOwner() string {
	if r.state.StartedBy.Kind != access.KindAgent {
		return ""
	}
	return r.state.StartedBy.Email
}
