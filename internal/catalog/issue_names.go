package catalog

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"
)

// IssueNames turn a scan's fingerprints into those that readers get, and back, since readers name issues by them.
// A fingerprint is shorter than a block, and the zeros that fill it up tell a keyed one from any other text.
type IssueNames struct{ block cipher.Block }

const scanFingerprintBytes = 12

// IssueNames returns those of this server's key.
func (svc *Service) IssueNames() IssueNames {
	key := sha256.Sum256([]byte(svc.Sign("issue names")))
	block, _ := aes.NewCipher(key[:]) // the key has a valid length
	return IssueNames{block}
}

// Shown is the fingerprint that readers get.
func (n IssueNames) Shown(stored string) string {
	var b [aes.BlockSize]byte
	digest, _ := hex.DecodeString(stored) // a scan wrote it
	copy(b[:], digest)
	n.block.Encrypt(b[:], b[:])
	return hex.EncodeToString(b[:])
}

// Given reads a caller's fingerprint, which is a plain one if it comes from a scan without a server.
func (n IssueNames) Given(text string) string {
	text = strings.TrimSpace(text)
	if digest, err := hex.DecodeString(text); err == nil && len(digest) == scanFingerprintBytes {
		return n.Shown(text)
	}
	return text
}

// Stored leaves any other text as it is.
func (n IssueNames) Stored(shown string) string {
	b, err := hex.DecodeString(shown)
	if err != nil || len(b) != aes.BlockSize {
		return shown
	}
	if n.block.Decrypt(b, b); len(bytes.TrimRight(b, "\x00")) > scanFingerprintBytes {
		return shown
	}
	return hex.EncodeToString(b[:scanFingerprintBytes])
}

// ShownName matches a keyed fingerprint in a text.
var ShownName = regexp.MustCompile(`\b[0-9a-f]{32}\b`)

// StoredIn replaces each keyed fingerprint in a text.
func (n IssueNames) StoredIn(text string) string {
	return ShownName.ReplaceAllStringFunc(text, n.Stored)
}
