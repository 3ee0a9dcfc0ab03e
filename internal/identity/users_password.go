package identity

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"runtime"
	"strings"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

const (
	passwordRule = "must have 8 to 256 characters"

	argonKiB, argonPasses, argonLanes = 19 << 10, 2, 1
)

// hashing keeps a flood of sign-ins from taking all the memory and processors.
var hashing = make(chan struct{}, max(1, min(4, runtime.GOMAXPROCS(0)/2)))

func fitPassword(password string) bool {
	length := utf8.RuneCountInString(password)
	return length >= 8 && length <= 256
}

// saltedHash is in the PHC string format, which names its costs so that they can rise later.
func saltedHash(ctx context.Context, password string, salt []byte) (string, error) {
	select {
	case hashing <- struct{}{}:
		defer func() { <-hashing }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	// Keyboards differ in how they spell an accented letter.
	key := argon2.IDKey(norm.NFKC.Bytes([]byte(password)), salt, argonPasses, argonKiB, argonLanes, 32)
	encode := base64.RawStdEncoding.EncodeToString
	return fmt.Sprintf(
		"$argon2id$v=%d$m=%d,t=%d,p=%d$%s$%s",
		argon2.Version,
		argonKiB,
		argonPasses,
		argonLanes,
		encode(salt),
		encode(key),
	), nil
}

func hashPassword(ctx context.Context, password string) (string, error) {
	return saltedHash(ctx, password, []byte(rand.Text()))
}

// hasPassword takes as long for a user who is nil, or has none.
func (u *storedUser) hasPassword(ctx context.Context, password string) (bool, error) {
	var stored string
	var salt []byte
	if u != nil {
		stored = u.PasswordHash
	}
	if parts := strings.Split(stored, "$"); len(parts) == 6 {
		salt, _ = base64.RawStdEncoding.DecodeString(parts[4]) // a damaged salt matches nothing
	}
	hash, err := saltedHash(ctx, password, salt)
	return err == nil && host.SameSecret(hash, stored), err
}

// PasswordLinkOwner returns the address whose password the token of a [SavedUser.PasswordURL] sets.
func (svc *Service) PasswordLinkOwner(ctx context.Context, token string) (string, error) {
	t, _, err := svc.redeemLink(ctx, passwordTicket, token)
	return t.Email, err
}

// SetPassword uses up the token of a [SavedUser.PasswordURL], ends the user's sessions and begins a new one.
func (svc *Service) SetPassword(ctx context.Context, token, password string) (Session, error) {
	t, _, err := svc.redeemLink(ctx, passwordTicket, token)
	if err != nil {
		return Session{}, err
	}
	if !fitPassword(password) {
		return Session{}, fault.From(forms.Errors{"password": passwordRule})
	}
	hash, err := hashPassword(ctx, password)
	if err != nil {
		return Session{}, err
	}
	// Whoever has the link can use it, and that need not be the user.
	holder := access.Actor{Kind: access.KindLink, Name: "a password link from " + cmp.Or(t.Issuer, "the operator")}
	change := journal.Change{Type: "user.password_set", By: holder}
	user, err := svc.users().Update(ctx, t.Email, change, func(u *storedUser) (*storedUser, error) {
		if u.stamp() != t.Stamp {
			return nil, errTicketUsed()
		}
		u.PasswordHash, u.Stamp = hash, rand.Text()
		return u, nil
	})
	if err != nil {
		return Session{}, err
	}
	return svc.session(t.Email, user), nil
}
