package workflow

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/internal/journal"
)

// A UserRequest creates or changes a user.
type UserRequest struct {
	// Roles replace the user's, unless they are nil.
	Roles []string `json:"roles,omitzero"`
	// Password, if set, replaces the user's and ends their sessions.
	Password string `json:"password,omitempty"`
	// NoLink leaves out the link that is issued if there is no Password.
	NoLink bool `json:"-"`
}

// A User is a person with an account.
type User struct {
	Email       string    `json:"email"`
	Roles       []string  `json:"roles"`
	HasPassword bool      `json:"has_password"`
	CreatedAt   time.Time `json:"created_at"`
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
	// Stamp is in every ticket of the user, so a new one ends them all.
	Stamp string `json:"stamp"`
}

func (u *storedUser) shown() User {
	return User{u.Email, append([]string{}, u.Roles...), u.PasswordHash != "", u.CreatedAt}
}

// stamp is empty for someone with no account.
func (u *storedUser) stamp() string {
	if u == nil {
		return ""
	}
	return u.Stamp
}

// users are keyed by address.
func (e *Engine) users() journal.Records[storedUser] {
	return journal.Records[storedUser]{Journal: e.journal, Kind: "user"}
}

func (e *Engine) rolesOf(ctx context.Context, email string) ([]string, error) {
	if email == "" {
		return nil, nil
	}
	user, err := e.users().Get(ctx, email)
	if user == nil {
		return nil, err
	}
	return user.Roles, err
}

// members lists the addresses of the users who have a role.
func (e *Engine) members(ctx context.Context, role string) (emails []string, err error) {
	err = e.users().Scan(ctx, "", "", func(email string, user *storedUser) bool {
		if slices.Contains(user.Roles, role) {
			emails = append(emails, email)
		}
		return true
	})
	return emails, err
}

// SaveUser creates or changes a user.
func (e *Engine) SaveUser(ctx context.Context, p access.Principal, email string, request UserRequest) (SavedUser, error) {
	if err := needAdmin(p, "save a user"); err != nil {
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
	if request.Roles != nil && !slices.Contains(roles, access.AdminRole) {
		e.demoting.Lock()
		defer e.demoting.Unlock()
		if err := e.needOtherAdmin(ctx, p, email); err != nil {
			return SavedUser{}, err
		}
	}
	user, err := e.users().Update(ctx, email, journal.Change{Type: "user.saved", By: p.Actor}, func(u *storedUser) (*storedUser, error) {
		if u == nil {
			u = &storedUser{Email: email, CreatedAt: journal.Now(), Stamp: rand.Text()}
		}
		if request.Roles != nil {
			u.Roles = roles
		}
		if hash != "" {
			u.PasswordHash, u.Stamp = hash, rand.Text()
		}
		return u, nil
	})
	if err != nil {
		return SavedUser{}, err
	}
	saved := SavedUser{User: user.shown()}
	if hash == "" && !request.NoLink {
		saved.PasswordURL = e.BaseURL() + "/password/" + e.issue(passwordTicket, ticket{Email: email, Stamp: user.Stamp})
	}
	return saved, nil
}

// needOtherAdmin keeps users from locking everyone out. The operator can always get back in.
func (e *Engine) needOtherAdmin(ctx context.Context, p access.Principal, email string) error {
	if p.Kind != access.KindUser {
		return nil
	}
	admins, err := e.members(ctx, access.AdminRole)
	if err == nil && slices.Equal(admins, []string{email}) {
		return fault.New(fault.Conflict, "%s is the last administrator; give someone else the role admin first", email)
	}
	return err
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
func (e *Engine) Users(ctx context.Context, p access.Principal, page Page) (result UserPage, err error) {
	if err := needAdmin(p, "list users"); err != nil {
		return result, err
	}
	result.Users, result.NextCursor, err = pageOf(ctx, e.users(), "", page, func(u *storedUser) (User, bool) { return u.shown(), true })
	return result, err
}

// RemoveUser deletes an account, ends its sessions and revokes the tokens that it owns.
func (e *Engine) RemoveUser(ctx context.Context, p access.Principal, address string) error {
	if err := needAdmin(p, "remove a user"); err != nil {
		return err
	}
	missing := fault.New(fault.NotFound, "there is no user %.254q", address)
	email, err := access.ParseEmail(address)
	if err != nil {
		return missing
	}
	e.demoting.Lock()
	defer e.demoting.Unlock()
	if err := e.needOtherAdmin(ctx, p, email); err != nil {
		return err
	}
	if user, err := e.users().Get(ctx, email); user == nil {
		return cmp.Or[error](err, missing)
	}
	// The account goes last, so that a removal that is cut short can be repeated.
	var owned []string
	err = e.tokens().Scan(ctx, "", "", func(id string, t *storedToken) bool {
		if t.Owner == email && !t.ended() {
			owned = append(owned, id)
		}
		return true
	})
	if err != nil {
		return err
	}
	for _, id := range owned {
		if _, err := e.recordRevocation(ctx, id, p.Actor); err != nil {
			return err
		}
	}
	if _, err = e.users().Delete(ctx, email, journal.Change{Type: "user.removed", By: p.Actor}); err != nil || len(owned) == 0 {
		return err
	}
	return e.outwaitLeases(ctx)
}
