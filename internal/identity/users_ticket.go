package identity

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"maps"
	"strings"
	"time"

	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/base/permit"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// A ticket is a signed claim about a person that the person keeps, in a cookie or a link.
// Any engine with the key can check it.
type ticket struct {
	Email string `json:"e,omitempty"`
	// Stamp is the account's when the ticket was issued.
	Stamp string `json:"s,omitempty"`
	// Issuer is the address of the administrator who made a link. The operator has none.
	Issuer string `json:"i,omitempty"`
	// Nonce tells apart tickets that work once.
	Nonce   string `json:"n,omitempty"`
	Expires int64  `json:"x"`
}

// A purpose is what a ticket is good for, and for how long.
type purpose struct {
	name     string
	lifetime time.Duration
	// form is the token of the only form at which the ticket counts.
	form string
}

var (
	sessionTicket  = purpose{name: "session", lifetime: 14 * 24 * time.Hour}
	passwordTicket = purpose{name: "password", lifetime: 3 * 24 * time.Hour}
	setUpTicket    = purpose{name: "set-up", lifetime: time.Hour}
	proofTicket    = purpose{name: "proof", lifetime: 15 * time.Minute}
	guestTicket    = purpose{name: "guest", lifetime: 12 * time.Hour}
)

func (p purpose) at(form string) purpose {
	p.form = form
	return p
}

// spentTickets holds the expiry of each used ticket of one address, by its nonce.
type spentTickets map[string]int64

func (svc *Service) spentTickets() journal.Records[spentTickets] {
	return journal.Records[spentTickets]{Journal: svc.Journal, Kind: "ticket"}
}

func errTicketUsed() error { return fault.New(fault.UsedUp, "this link has been used or replaced") }

func (svc *Service) issue(p purpose, t ticket) string {
	t.Expires = time.Now().Add(p.lifetime).Unix()
	data, _ := json.Marshal(t) // of plain fields
	claim := base64.RawURLEncoding.EncodeToString(data)
	return claim + "." + svc.Sign("ticket", p.name, p.form, claim)
}

// redeem checks a ticket and returns its account, if there is one. It uses nothing up.
func (svc *Service) redeem(ctx context.Context, p purpose, token string) (t ticket, user *storedUser, err error) {
	claim, signature, _ := strings.Cut(token, ".")
	data, err := base64.RawURLEncoding.DecodeString(claim)
	if err != nil || !host.SameSecret(signature, svc.Sign("ticket", p.name, p.form, claim)) || json.Unmarshal(data, &t) != nil {
		return ticket{}, nil, permit.NoSuchLink()
	}
	if time.Now().Unix() >= t.Expires {
		return ticket{}, nil, fault.New(fault.Expired, "this link has expired")
	}
	if t.Nonce != "" {
		switch spent, err := svc.spentTickets().Get(ctx, host.DigestOf(t.Email)); {
		case err != nil:
			return ticket{}, nil, err
		case spent != nil && (*spent)[t.Nonce] != 0:
			return ticket{}, nil, errTicketUsed()
		}
	}
	if user, err = svc.users().Get(ctx, t.Email); err == nil && user.stamp() != t.Stamp {
		return ticket{}, nil, errTicketUsed()
	}
	if err == nil && user == nil {
		err = svc.RefuseRemoved(ctx, t.Email)
	}
	return t, user, cmp.Or(err, user.refuseHeld())
}

// spend succeeds once for a ticket with a nonce, however many race for it.
func (svc *Service) spend(ctx context.Context, t ticket) error {
	change := journal.Change{Type: "ticket.used", By: access.User(t.Email).Actor}
	_, err := svc.spentTickets().Update(ctx, host.DigestOf(t.Email), change, func(old *spentTickets) (*spentTickets, error) {
		spent := *cmp.Or(old, &spentTickets{})
		if spent[t.Nonce] != 0 {
			return nil, errTicketUsed()
		}
		longAgo := time.Now().Add(-time.Hour).Unix() // on any engine's clock
		maps.DeleteFunc(spent, func(_ string, expires int64) bool { return expires < longAgo })
		spent[t.Nonce] = t.Expires
		return &spent, nil
	})
	return err
}
