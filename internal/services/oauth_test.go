package services_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"testing"
	"time"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// connectClient gives the client "editor" an authorization.
func (r *rig) connectClient(by access.Principal) identity.Credentials {
	r.t.Helper()
	proof := sha256.Sum256([]byte("verifier"))
	request := identity.AuthorizationRequest{ClientID: "editor", Challenge: base64.RawURLEncoding.EncodeToString(proof[:])}
	ticket, err := r.Identity.ReviewAuthorization(r.ctx, by, request)
	r.check(err)
	code, err := r.Identity.Authorize(r.ctx, by, request, ticket, identity.TokenRequest{Name: "editor"})
	r.check(err)
	credentials, err := r.Identity.Exchange(r.ctx, identity.ExchangeRequest{ClientID: "editor", Code: code, Verifier: "verifier"})
	r.check(err)
	return credentials
}

func TestEachStepOfOAuthNeedsOnlyTheLogAndTheKey(t *testing.T) {
	onBothLogs(t, func(t *testing.T, r *rig) {
		proof := sha256.Sum256([]byte("verifier"))
		request := identity.AuthorizationRequest{ClientID: "editor", Challenge: base64.RawURLEncoding.EncodeToString(proof[:])}
		ticket, err := r.Identity.ReviewAuthorization(r.ctx, operator, request)
		r.check(err)
		r.restart(0)
		code, err := r.Identity.Authorize(r.ctx, operator, request, ticket, identity.TokenRequest{Name: "editor"})
		r.check(err)

		secrets := []string{code}
		exchange := identity.ExchangeRequest{ClientID: "editor", Code: code, Verifier: "verifier"}
		var latest identity.Credentials
		for i := range 30 {
			if i%10 == 0 {
				r.restart(0)
			}
			latest, err = r.Identity.Exchange(r.ctx, exchange)
			r.check(err)
			_, err = r.Identity.Authenticate(r.ctx, latest.AccessToken)
			r.check(err)
			exchange = identity.ExchangeRequest{ClientID: "editor", RefreshToken: latest.RefreshToken}
			secrets = append(secrets, latest.AccessToken, latest.RefreshToken)
		}

		r.restart(0)
		again, err := r.Identity.Exchange(r.ctx, identity.ExchangeRequest{ClientID: "editor", RefreshToken: secrets[len(secrets)-5]})
		r.check(err)
		r.same(again, latest)

		r.restart(5 * time.Minute)
		_, reused := r.Identity.Exchange(r.ctx, identity.ExchangeRequest{ClientID: "editor", RefreshToken: secrets[2]})
		if _, err = r.Identity.Authenticate(r.ctx, latest.AccessToken); !fault.Is(reused, fault.Unauthorized) || !fault.Is(err, fault.Unauthorized) {
			t.Errorf("reusing the first refresh token gave %v, and then the latest access token %v", reused, err)
		}
		for _, c := range r.commits() {
			for _, secret := range secrets {
				if bytes.Contains(c.Summary, []byte(secret)) || bytes.Contains(c.Events[0].Data, []byte(secret)) {
					t.Fatalf("the log holds %s", secret)
				}
			}
		}
	})
}
