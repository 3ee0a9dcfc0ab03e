package workflow

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fermata/fermata/workflow/ruleset"
)

// A fingerprint is stored as a plain digest, so that it matches for good. A reader could test
// guesses of a short secret against that, and gets it only under the server's key.

// fingerprintKeyer keys those of the run's findings. Where a secret may be behind them, they also
// differ from run to run, or a reader could start runs with guesses and compare.
func (r *liveRun) fingerprintKeyer() func(stored string) string {
	within := ""
	if r.unloaded != nil || slices.ContainsFunc(slices.Collect(maps.Values(r.rulesets)), hasSecretFields) {
		within = r.id.String()
	}
	return func(stored string) string {
		sum := sha256.Sum256([]byte(r.engine.sign("finding", within, stored)))
		return hex.EncodeToString(sum[:16])
	}
}

func hasSecretFields(rs *ruleset.RuleSet) bool {
	return rs.Inputs.HasSecrets() || rs.Outputs.HasSecrets() || slices.ContainsFunc(rs.Rules, func(rule *ruleset.Rule) bool {
		for a := range rs.Walk(rule) {
			if form, ok := a.Step.(*ruleset.Human); ok && form.Fields.HasSecrets() {
				return true
			}
		}
		return false
	})
}

// issueNames turn a scan's fingerprints into those that readers get, and back, since readers name issues by them.
// A fingerprint is shorter than a block, and the zeros that fill it up tell a keyed one from any other text.
type issueNames struct{ block cipher.Block }

const scanFingerprintBytes = 12

func (e *Engine) issueNames() issueNames {
	key := sha256.Sum256([]byte(e.sign("issue names")))
	block, _ := aes.NewCipher(key[:]) // the key has a valid length
	return issueNames{block}
}

func (n issueNames) shown(stored string) string {
	var b [aes.BlockSize]byte
	digest, _ := hex.DecodeString(stored) // a scan wrote it
	copy(b[:], digest)
	n.block.Encrypt(b[:], b[:])
	return hex.EncodeToString(b[:])
}

// given reads a caller's fingerprint, which is a plain one if it comes from a scan without a server.
func (n issueNames) given(text string) string {
	text = strings.TrimSpace(text)
	if digest, err := hex.DecodeString(text); err == nil && len(digest) == scanFingerprintBytes {
		return n.shown(text)
	}
	return text
}

// stored leaves any other text as it is.
func (n issueNames) stored(shown string) string {
	b, err := hex.DecodeString(shown)
	if err != nil || len(b) != aes.BlockSize {
		return shown
	}
	if n.block.Decrypt(b, b); len(bytes.TrimRight(b, "\x00")) > scanFingerprintBytes {
		return shown
	}
	return hex.EncodeToString(b[:scanFingerprintBytes])
}

var shownName = regexp.MustCompile(`\b[0-9a-f]{32}\b`)

// storedIn replaces each keyed fingerprint in a text.
func (n issueNames) storedIn(text string) string {
	return shownName.ReplaceAllStringFunc(text, n.stored)
}
