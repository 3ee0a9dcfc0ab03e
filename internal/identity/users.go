package identity

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/base/permit"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// A UserRequest creates or changes a user.
type UserRequest struct {
	// Roles replace the user's, unless they are nil.
	Roles []string `json:"roles,omitzero"`
	// Password, if set, replaces the user's and ends their sessions.
	Password string `json:"password,omitempty"`
	// NoLink leaves out the link that is issued if there is no Password.
	NoLink bool `json:"-"`
	// Existing refuses to create the user, so that a page from before a removal cannot undo it.
	Existing bool `json:"-"`
}

// A User is a person with an account.
type User struct {
	Email       string    `json:"email"`
	Roles       []string  `json:"roles"`
	HasPassword bool      `json:"has_password"`
	CreatedAt   time.Time `json:"created_at"`
	// Held says that the account came back with a restore, and cannot be used until it is released.
	Held bool `json:"held,omitempty"`
}

// A SavedUser has, if no password was given, a link at which the person chooses one.
type SavedUser struct {
	User
	PasswordURL string `json:"password_url,omitempty"`
}

// A UserPage is part of a list of users. The last has no NextCursor.
type UserPage struct {
	Users      []User `json:"users"`
	NextCursor string `json:"next_cursor,omitempty"`
}

type storedUser struct {
	Email        string    `json:"email"`
	Roles        []string  `json:"roles,omitempty"`
	CreatedAt    time.Time `json:"created_at"`
	PasswordHash string    `json:"password_hash,omitempty"`
	Held         bool      `json:"held,omitempty"`
	// Stamp is in every ticket of the user, so a new one ends them all.
	Stamp string `json:"stamp"`
	// Marks counts the events that change nothing else, since only a change is stored.
	Marks int `json:"marks,omitempty"`
}

func (u *storedUser) shown() User {
	return User{u.Email, append([]string{}, u.Roles...), u.PasswordHash != "", u.CreatedAt, u.Held}
}

// refuseHeld is for a caller who has proved that the account is theirs.
func (u *storedUser) refuseHeld() error {
	if u != nil && u.Held {
		return fault.OnHold("this account")
	}
	return nil
}

// stamp is empty for someone with no account.
func (u *storedUser) stamp() string {
	if u == nil {
		return ""
	}
	return u.Stamp
}

// users are keyed by address.
func (svc *Service) users() journal.Records[storedUser] {
	return journal.Records[storedUser]{Journal: svc.Journal, Kind: "user"}
}

func (svc *Service) rolesOf(ctx context.Context, email string) ([]string, error) {
	if email == "" {
		return nil, nil
	}
	user, err := svc.users().Get(ctx, email)
	if user == nil {
		return nil, err
	}
	return user.Roles, err
}

// Members lists the addresses of the users who have a role.
func (svc *Service) Members(ctx context.Context, role string) (emails []string, err error) {
	err = svc.users().Scan(ctx, "", "", func(email string, user *storedUser) bool {
		if slices.Contains(user.Roles, role) {
			emails = append(emails, email)
		}
		return true
	})
	return emails, err
}

// SaveUser creates or changes a user.
func (svc *Service) SaveUser(ctx context.Context, p access.Principal, email string, request UserRequest) (SavedUser, error) {
	if err := permit.Admin(p, "save a user"); err != nil {
		return SavedUser{}, err
	}
	email, roles, err := request.check(email)
	if err != nil {
		return SavedUser{}, err
	}
	var hash string
	if request.Password != "" {
		if hash, err = hashPassword(ctx, request.Password); err != nil {
			return SavedUser{}, err
		}
	}
	event := "user.saved"
	switch known, err := svc.users().Get(ctx, email); {
	case err != nil:
		return SavedUser{}, err
	case known == nil && request.Existing:
		return SavedUser{}, fault.New(fault.NotFound, "there is no user %s any more", email)
	case known != nil && hash != "":
		event = "user.password_set"
	}
	user, err := svc.changeUser(ctx, p, email, event, func(u *storedUser) *storedUser {
		if u == nil {
			u = &storedUser{Email: email, CreatedAt: journal.Now(), Stamp: rand.Text()}
		}
		if request.Roles != nil {
			u.Roles = roles
		}
		if hash != "" {
			u.PasswordHash, u.Stamp = hash, rand.Text()
		}
		return u
	})
	if err != nil {
		return SavedUser{}, err
	}
	saved := SavedUser{User: user.shown()}
	if hash == "" && !request.NoLink {
		saved.PasswordURL, err = svc.issueLink(ctx, p, passwordTicket, "/password/", email)
	}
	return saved, err
}

func (r UserRequest) check(address string) (email string, roles []string, err error) {
	wrong := forms.Errors{}
	if email, err = access.ParseEmail(address); err != nil {
		wrong["email"] = "must be an e-mail address"
	}
	for _, text := range r.Roles {
		role, err := access.ParseRole(text)
		if err != nil {
			wrong["roles"] = fmt.Sprintf(`must each have up to 64 letters, digits, "_", "." and "-", which %.70q has not`, text)
		}
		roles = append(roles, role)
	}
	if r.Password != "" && !fitPassword(r.Password) {
		wrong["password"] = passwordRule
	}
	if len(wrong) > 0 {
		return "", nil, fault.From(wrong)
	}
	slices.Sort(roles)
	return email, slices.Compact(roles), nil
}

// Users lists users by address.
func (svc *Service) Users(ctx context.Context, p access.Principal, page journal.Page) (result UserPage, err error) {
	if err := permit.Admin(p, "list users"); err != nil {
		return result, err
	}
	result.Users, result.NextCursor, err = journal.PageOf(
		ctx,
		svc.users(),
		"",
		page,
		func(u *storedUser) (User, bool) { return u.shown(), true },
	)
	return result, err
}

func errNoSuchUser(address string) error {
	return fault.New(fault.NotFound, "there is no user %.254q", address)
}

// RemoveUser deletes an account, ends its sessions and revokes the tokens that it owns and the clients that it authorized.
func (svc *Service) RemoveUser(ctx context.Context, p access.Principal, address string) error {
	if err := permit.Admin(p, "remove a user"); err != nil {
		return err
	}
	missing := errNoSuchUser(address)
	email, err := access.ParseEmail(address)
	if err != nil {
		return missing
	}
	// The role goes first, so that a refusal changes nothing. The account
	// goes last, so that a removal that is cut short can be repeated.
	user, err := svc.changeUser(ctx, p, email, "user.saved", func(u *storedUser) *storedUser {
		if u != nil {
			u.Roles = slices.DeleteFunc(u.Roles, func(role string) bool { return role == access.AdminRole })
		}
		return u
	})
	if err != nil || user == nil {
		return cmp.Or(err, missing)
	}
	owned, err := svc.tokensOf(ctx, email)
	if err != nil {
		return err
	}
	for _, id := range owned {
		if _, err := svc.recordRevocation(ctx, id, p.Actor); err != nil {
			return err
		}
	}
	if _, err = svc.changeUser(ctx, p, email, "user.removed", func(*storedUser) *storedUser { return nil }); err != nil || len(owned) == 0 {
		return err
	}
	return svc.OutwaitLeases(ctx)
}

// tokensOf lists the live tokens that a user owns, and the OAuth authorizations that they gave.
func (svc *Service) tokensOf(ctx context.Context, email string) (ids []string, err error) {
	var authorizations []string
	err = svc.tokens().Scan(ctx, "", "", func(id string, t *storedToken) bool {
		switch {
		case t.ended():
		case t.Owner == email:
			ids = append(ids, id)
		case t.OAuth != nil:
			authorizations = append(authorizations, id)
		}
		return true
	})
	for i := 0; i < len(authorizations) && err == nil; i++ {
		err = svc.Journal.Replay(ctx, TokenKind+"/"+authorizations[i], 0, func(first eventlog.Commit) (bool, error) {
			var created journal.Change
			err := json.Unmarshal(first.Events[0].Data, &created)
			if created.By.Email == email {
				ids = append(ids, authorizations[i])
			}
			return false, err
		})
	}
	return ids, err
}
