package identity

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/base/journal"
)

const (
	codePrefix    = "fmc_"
	refreshPrefix = "fmr_"

	codeLifetime   = 5 * time.Minute
	accessLifetime = time.Hour
	// refreshGrace is how long a spent refresh token still works, if it is among the last maxSpent.
	refreshGrace, maxSpent = 5 * time.Minute, 16
)

// oauthSecrets hold the digests of an authorization's secrets. The code and the refresh tokens form
// one chain. Each is derived from the one before, so a repeat cannot start a second chain.
type oauthSecrets struct {
	Client    string `json:"client"`
	Challenge string `json:"challenge"`
	Next      string `json:"next"`
	// Spent holds the refresh tokens just before Next, oldest first.
	Spent []lapsingSecret `json:"spent,omitempty"`
	// Access holds the latest access token and the one before, which calls in flight may carry.
	Access []lapsingSecret `json:"access,omitempty"`
	// Until is the token's expiry once its code is redeemed.
	Until time.Time `json:"until,omitzero"`
	// Place is that of Next in the chain.
	Place int `json:"place,omitempty"`
	// Restored says that the client may have gone further along the chain since a backup was made.
	Restored bool `json:"restored,omitempty"`
}

type lapsingSecret struct {
	Hash      string    `json:"hash"`
	ExpiresAt time.Time `json:"expires_at"`
}

// indexOfSecret is -1 for a secret that is absent or has lapsed.
func indexOfSecret(list []lapsingSecret, secret string) int {
	hash := host.DigestOf(secret)
	return slices.IndexFunc(list, func(s lapsingSecret) bool { return host.SameSecret(hash, s.Hash) && time.Now().Before(s.ExpiresAt) })
}

func (s *oauthSecrets) admits(secret string) bool { return indexOfSecret(s.Access, secret) >= 0 }

// takes reports whether a code or refresh token that was issued may be exchanged.
func (s *oauthSecrets) takes(secret string) bool {
	return host.SameSecret(host.DigestOf(secret), s.Next) || indexOfSecret(s.Spent, secret) >= 0 || s.Restored && placeOf(secret) > s.Place
}

// advance gives the credentials for a secret that s takes. A repeat leaves s as it is.
func (svc *Service) advance(s *oauthSecrets, secret string) (next Credentials) {
	now := journal.Now()
	if i := indexOfSecret(s.Spent, secret); i >= 0 {
		for next.RefreshToken = secret; i < len(s.Spent); i++ {
			next = svc.credentialsAfter(next.RefreshToken)
		}
		next.ExpiresIn = s.Access[len(s.Access)-1].ExpiresAt.Sub(now)
		return next
	}
	if placeOf(secret) > s.Place {
		s.Spent = nil // they no longer lead up to it
	}
	if strings.HasPrefix(secret, refreshPrefix) {
		s.Spent = slices.DeleteFunc(s.Spent, func(old lapsingSecret) bool { return !now.Before(old.ExpiresAt) })
		s.Spent = append(s.Spent[max(len(s.Spent)-maxSpent+1, 0):], lapsingSecret{host.DigestOf(secret), now.Add(refreshGrace)})
	}
	next = svc.credentialsAfter(secret)
	expiry := earlier(now.Add(accessLifetime), s.Until)
	s.Access = append(s.Access[max(len(s.Access)-1, 0):], lapsingSecret{host.DigestOf(next.AccessToken), expiry})
	s.Next, s.Place, s.Restored = host.DigestOf(next.RefreshToken), placeOf(next.RefreshToken), false
	next.ExpiresIn = expiry.Sub(now)
	return next
}

// credentialsAfter needs both the secret and the key. A refresh token reads fmr_ID_RANDOM_PLACE.SIGNATURE.
func (svc *Service) credentialsAfter(secret string) Credentials {
	derive := func(purpose string) string {
		sum := sha256.Sum256([]byte(svc.Sign(purpose, secret)))
		return tokenIDIn(secret) + "_" + base32.StdEncoding.WithPadding(base32.NoPadding).EncodeToString(sum[:])
	}
	refresh := fmt.Sprintf("%s%s_%d", refreshPrefix, derive("oauth refresh"), placeOf(secret)+1)
	return Credentials{AccessToken: secretPrefix + derive("oauth access"), RefreshToken: svc.signSecret(refresh)}
}

// placeOf is 0 for a secret that names no place in its chain, such as a code.
func placeOf(secret string) int {
	text, _, _ := strings.Cut(secret, ".")
	place, _ := strconv.Atoi(text[strings.LastIndex(text, "_")+1:])
	return place
}

// earlier takes the zero limit for never.
func earlier(t, limit time.Time) time.Time {
	if !limit.IsZero() && limit.Before(t) {
		return limit
	}
	return t
}

func (svc *Service) newCode(id string) string {
	return svc.signSecret(codePrefix + id + "_" + rand.Text())
}

// signSecret lets a spent secret be told from a guess without being kept.
func (svc *Service) signSecret(text string) string {
	return text + "." + svc.Sign("oauth secret", text)
}

func (svc *Service) issued(prefix, secret string) bool {
	text, _, _ := strings.Cut(secret, ".")
	return strings.HasPrefix(text, prefix) && host.SameSecret(secret, svc.signSecret(text))
}
