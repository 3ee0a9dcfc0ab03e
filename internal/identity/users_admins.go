package identity

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// ReliedOn is the event by which an account is known to be an administrator's while another ceases to be.
const ReliedOn = "user.relied_on"

func (u *storedUser) isAdmin() bool { return u != nil && slices.Contains(u.Roles, access.AdminRole) }

func (u *storedUser) canAdminister() bool { return u.isAdmin() && !u.Held }

// changeUser updates an account, and keeps users from locking everyone out. The operator can always get back in.
//
// No commit spans two accounts. So between reading an administrator's account and demoting it, it writes to that
// of one who stays. A rival who has read that second account then loses the race for it, and judges again.
func (svc *Service) changeUser(
	ctx context.Context,
	p access.Principal,
	email, event string,
	edit func(*storedUser) *storedUser,
) (*storedUser, error) {
	lost := false
	return svc.users().Update(ctx, email, journal.Change{Type: event, By: p.Actor}, func(u *storedUser) (*storedUser, error) {
		wasAdmin := u.isAdmin()
		if u = edit(u); p.Kind != access.KindUser || !wasAdmin || u.isAdmin() {
			return u, nil
		}
		if lost { // or two rivals could undo each other in step for ever
			time.Sleep(rand.N(50 * time.Millisecond))
		}
		lost = true
		return u, svc.relyOnOtherAdmin(ctx, p, email)
	})
}

// relyOnOtherAdmin tries the caller first, so that of two who demote each other only one succeeds.
func (svc *Service) relyOnOtherAdmin(ctx context.Context, p access.Principal, leaving string) error {
	admins, err := svc.Members(ctx, access.AdminRole)
	if err != nil {
		return err
	}
	for _, email := range slices.Concat([]string{p.Email}, admins) {
		if email == leaving {
			continue
		}
		other, err := svc.users().Update(ctx, email, journal.Change{Type: ReliedOn, By: p.Actor}, func(u *storedUser) (*storedUser, error) {
			if u.canAdminister() {
				u.Marks++
			}
			return u, nil
		})
		if err != nil || other.canAdminister() {
			return err
		}
		switch former, err := svc.isFormerAdmin(ctx, p.Email); {
		case err != nil:
			return err
		case former:
			return fault.New(fault.Forbidden, "you are no longer an administrator")
		}
	}
	return fault.New(fault.Conflict, "%s is the last administrator; give someone else the role admin first", leaving)
}

// isFormerAdmin is asked of someone who acted as an administrator. One who never
// had an account got the role from a program that embeds the engine, and keeps it.
func (svc *Service) isFormerAdmin(ctx context.Context, email string) (bool, error) {
	if user, err := svc.users().Get(ctx, email); user != nil || err != nil {
		return !user.isAdmin(), err
	}
	return svc.users().Deleted(ctx, email)
}
