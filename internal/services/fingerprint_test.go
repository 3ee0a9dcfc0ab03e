package services_test

import (
	"bytes"
	"context"
	"strings"
	"testing"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/dryrun"
	"github.com/fermata/fermata/internal/core/scan"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/workflow/effect"
	"github.com/fermata/fermata/workflow/ruleset"
)

const pinSource = `
name: pin
inputs: {pin: {type: string, secret: true}}
rules: [{do: [{check: {assert: 'pin != "4711"', message: Short, accept: {by: "role:finance", for: 1d}}}]}]
`

func TestAReaderCannotTestAGuessAgainstAFindingsFingerprint(t *testing.T) {
	onBothLogs(t, func(t *testing.T, r *rig) {
		r.publish(pinSource, riskSource)
		secret := values{"pin": "4711"}
		guess, err := r.Review.Evaluate(r.ctx, operator, "pin", nil, dryrun.Scenario{Inputs: secret})
		r.check(err)
		first := r.start("pin", secret)
		r.check(errOf(r.submit(acceptor, first, accepting)))
		second := r.start("pin", secret)
		r.same(second.Findings[0].Status, "accepted")
		test, _ := r.Runs.RunAsTest(r.ctx, operator, second.RunID, "") // it may refuse, having no secret values
		shown := r.json([]any{first, second, r.events(operator, first), r.events(operator, second), test})
		if strings.Contains(shown, guess.Findings[0].Fingerprint) || first.Findings[0].Fingerprint == second.Findings[0].Fingerprint {
			t.Errorf("the right guess gives %s, and a reader is shown %s", guess.Findings[0].Fingerprint, shown)
		}
		r.same(strings.Contains(r.json(r.events(operator, first)), first.Findings[0].Fingerprint), true)

		plain := values{"percent": 30}
		r.same(r.start("risk", plain).Findings[0].Fingerprint, r.start("risk", plain).Findings[0].Fingerprint)
	})
}

func plainFingerprint(r *rig, path, content string) string {
	report, err := scan.New(scan.Pack()).Scan(r.ctx, []scan.File{{Path: path, Content: []byte(content)}}, nil)
	r.check(err)
	return report.Findings[0].Fingerprint
}

func TestAnIssuesFingerprintIsKeyedAndStoredPlain(t *testing.T) {
	inShop(t, func(t *testing.T, s shop) {
		plain, outcome := plainFingerprint(s.rig, "sign.py", weakSource), s.report("sign.py", weakSource)
		scanner, err := s.Catalog.Scanner(s.ctx, s.coder, "scan_files")
		s.check(err)
		report, err := scanner.Scan(s.ctx, []scan.File{{Path: "sign.py", Content: []byte(weakSource)}}, nil)
		s.check(err)
		s.same(report.Findings[0].Fingerprint, outcome.Findings[0].Fingerprint)
		s.same(s.issues("all")[0].Fingerprint, outcome.Findings[0].Fingerprint)
		if shown := s.json([]any{outcome, report, s.issues("all")}); strings.Contains(shown, plain) {
			t.Errorf("a reader is shown %s in %s", plain, shown)
		}

		s.config.Key = bytes.Repeat([]byte{7}, 32)
		s.restart(0)
		s.same(s.report("sign.py", weakSource).Opened, 0)
		s.check(errOf(s.claim(s.coder, scan.Finding{Fingerprint: plain}, soundSource)))
	})
}

func TestAnAcceptanceOfAScansPlainFingerprintStillStands(t *testing.T) {
	onBothLogs(t, func(t *testing.T, r *rig) {
		r.publish(`
name: upload
inputs: {code: {type: file}}
outputs: {report: {type: object}}
rules:
  - do:
      - scan: {files: "{{ code }}", into: report}
      - each: {in: report.findings, as: finding, do: [{check: {assert: finding.line < 0, accept: {by: "role:finance", for: 1d}}}]}`)
		upload := func() runs.Result {
			return r.start("upload", values{"code": values{"name": "sign.py", "content": weakSource}})
		}
		r.config.Actions = []effect.Action{plainScan(r)}
		r.restart(0)
		r.check(errOf(r.submit(acceptor, upload(), accepting)))

		r.config.Actions = nil
		r.restart(0)
		later := upload()
		r.same(later.Decision, "allow")
		if shown := r.json(later.Outputs); !strings.Contains(shown, "fingerprint") || strings.Contains(shown, plainFingerprint(r, "sign.py", weakSource)) {
			t.Errorf("the report is %s", shown)
		}
	})
}

// plainScan is the action scan as it was in format 1, on weakSource.
func plainScan(r *rig) effect.Action {
	report, err := scan.New(scan.Pack()).Scan(r.ctx, []scan.File{{Path: "sign.py", Content: []byte(weakSource)}}, nil)
	r.check(err)
	report.Findings[0].Excerpt = ""
	return effect.Action{
		EffectSpec: ruleset.EffectSpec{Name: "scan", Local: true, Params: forms.Fields{{Name: "files", Type: forms.Any}}},
		Perform:    func(context.Context, effect.Call) (any, error) { return report, nil },
	}
}
