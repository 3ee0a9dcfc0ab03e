package host

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"fmt"

	"github.com/google/uuid"
)

// SameSecret compares in a time that tells nothing of either.
func SameSecret(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

// Sign vouches for parts. The first names the purpose, so that no signature serves another.
func (h *Host) Sign(parts ...string) string {
	mac := hmac.New(sha256.New, h.key)
	mac.Write(joined(parts))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// DigestOf tells whether two lists of text are the same, without keeping them.
func DigestOf(parts ...string) string {
	sum := sha256.Sum256(joined(parts))
	return base64.RawURLEncoding.EncodeToString(sum[:18])
}

// DerivedID names the one run that may exist for parts. Stored runs rely on it never changing.
func DerivedID(parts ...string) uuid.UUID {
	const version = 8
	return uuid.NewHash(sha256.New(), uuid.Nil, joined(parts), version)
}

// joined gives different bytes for any two different lists.
func joined(parts []string) (b []byte) {
	for _, part := range parts {
		b = fmt.Appendf(b, "%d:%s", len(part), part)
	}
	return b
}
