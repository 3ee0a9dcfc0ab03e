package runs

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"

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
		sum := sha256.Sum256([]byte(r.service.Sign("finding", within, stored)))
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
