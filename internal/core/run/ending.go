package run

import (
	"slices"
	"time"

	"github.com/fermata/fermata/internal/core/quorum"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// UsableBy is [Form.Usable], and tells those who were asked if a veto closed the form.
// To anyone else a veto looks like a quorum, since it gives the decision away.
func (f *Form) UsableBy(p access.Principal, now time.Time) error {
	err := f.Usable(now)
	if f.Closed != fault.UsedUp || f.Quorum == 0 {
		return err
	}
	refusal := f.Admits(p)
	asked := refusal == nil || fault.Is(refusal, fault.AlreadyAnswered) ||
		p.Kind == access.KindUser && slices.Contains(f.HandedOver, p.Email)
	switch {
	case !asked:
		return fault.From(err).WithCause(quorum.ErrWithheld)
	case !f.vetoed:
		return fault.From(err).WithCause(quorum.ErrMet)
	case f.Answers[len(f.Answers)-1].By.Email == p.Email:
		return fault.New(fault.UsedUp, "%v", quorum.ErrOwnVeto).WithCause(quorum.ErrOwnVeto)
	}
	return fault.New(fault.UsedUp, "%v", quorum.ErrVetoed).WithCause(quorum.ErrVetoed)
}
