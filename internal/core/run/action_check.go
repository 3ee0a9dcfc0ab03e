package run

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/look"
	"github.com/fermata/fermata/workflow/ruleset"
)

func init() {
	defineInstantAction((*decision).check)
	defineEvent[*FindingAdded]("finding.added",
		Wording{look.Warning, look.Alert, "Check *{rule}* raised a finding: {severity}", "{message}"})
}

// MaxFindings bounds the findings of a run.
const MaxFindings = 1000

// The statuses of a finding.
const (
	Open         = "open"
	Acknowledged = "acknowledged"
	Accepted     = "accepted"
	Refused      = "refused"
)

// FindingInfo is what a check reports.
type FindingInfo struct {
	Ruleset  string `json:"ruleset" show:"all"`
	Rule     string `json:"rule" show:"all"`
	Severity string `json:"severity" show:"all"`
	Field    string `json:"field,omitempty" show:"all"`
	Message  string `json:"message" show:"admin"`
	Fix      string `json:"fix,omitempty" show:"admin"`
	Status   string `json:"status" show:"all"`
	// Fingerprint is the same for the same version of the rule and the same judged values.
	Fingerprint string `json:"fingerprint" show:"admin"`
}

// A Finding is a check that did not hold.
type Finding struct {
	FindingInfo
	Blocks bool `json:"blocks,omitempty"`
	// AcceptBy may accept the risk, for AcceptFor. A blocking warning without them is for anyone to acknowledge.
	AcceptBy  []string      `json:"accept_by,omitempty" show:"admin"`
	AcceptFor time.Duration `json:"accept_for,omitempty"`
	// Acceptance is set once the status is no longer open.
	Acceptance *Acceptance `json:"acceptance,omitempty" show:"admin"`

	// Judged is what Fingerprint is the digest of. Only [Env.Acceptance] is given it.
	Judged string `json:"-"`
}

// An Acceptance is a person's answer to a finding. With Until, it also holds for other runs.
type Acceptance struct {
	By     string    `json:"by"`
	Reason string    `json:"reason,omitempty"`
	Until  time.Time `json:"until,omitzero"`
	// Run is the one in which it was given, if that is another.
	Run string `json:"run,omitempty"`
}

// Findings lists the run's findings, in order.
func (s *State) Findings() (all []Finding) {
	for _, f := range s.Frames {
		all = append(all, f.Findings...)
	}
	return all
}

func (d *decision) check(a *ruleset.Action, c *ruleset.Check) error {
	holds, err := c.Assert.Bool(&d.budget, d.scope())
	if err != nil || holds {
		return err
	}
	f := Finding{Blocks: c.Blocks()}
	f.FindingInfo = FindingInfo{Ruleset: d.top().Ruleset, Rule: a.Rule.Name, Severity: c.Severity, Field: c.Field, Status: Open}
	if err := d.describe(&f, c); err != nil {
		return err
	}
	judged := d.judged(a, c, f.AcceptBy)
	f.Fingerprint = FingerprintOf(judged)
	count := 0
	for _, frame := range d.Frames {
		count += len(frame.Findings)
		for _, earlier := range frame.Findings {
			// A caller's finding stands in for this one, unless this rule set's gate must still weigh it.
			if earlier.Fingerprint == f.Fingerprint && (frame == d.top() || !earlier.blocking()) {
				return nil
			}
		}
	}
	if count >= MaxFindings {
		return fatal(codeLimit, "a run has at most %d findings", MaxFindings)
	}
	if c.Accept != nil {
		asked := f
		asked.Judged = judged
		if f.Acceptance, err = d.env.Acceptance(asked, d.StartedBy.Email); err != nil {
			return &envError{err}
		}
		if f.Acceptance != nil {
			f.Status = Accepted
		}
	}
	d.bytes += expr.Size(f.Message+f.Fix) + eventBytes + 64*len(f.AcceptBy)
	d.emit(&FindingAdded{d.place(), f})
	return nil
}

func (d *decision) describe(f *Finding, c *ruleset.Check) (err error) {
	const maxTextBytes = 400
	if f.Message, err = d.shownText(c.Message); err != nil {
		return err
	}
	if f.Fix, err = d.shownText(c.Fix); err != nil {
		return err
	}
	f.Message, f.Fix = clip(f.Message, maxTextBytes), clip(f.Fix, maxTextBytes)
	if c.Accept == nil {
		return nil
	}
	f.AcceptFor = c.Accept.For
	if f.AcceptBy, err = d.people("accept.by", c.Accept.By); err == nil && len(f.AcceptBy) == 0 {
		return fatal(codeInvalidValue, "accept.by came out empty, so nobody could accept")
	}
	return err
}

// judged covers the rule, who may accept, and the values behind the finding: all but the
// time that its assertion, message and conditions read, and the item of each loop around it.
func (d *decision) judged(a *ruleset.Action, c *ruleset.Check, acceptBy []string) string {
	_, withinRule, _ := strings.Cut(a.Path, ".")
	judged := []any{d.top().Ruleset, a.Rule.Version, withinRule, strings.Join(acceptBy, " ")}
	reading := append([]*expr.Expr{c.Assert, a.Rule.When}, c.Message.Holes()...)
	for outer := a; outer != nil; outer = outer.Parent {
		reading = append(reading, outer.When)
		if key := outer.ItemKey(); key != "" {
			judged = append(judged, d.top().Context[key])
		}
	}
	s := d.scope()
	for _, e := range slices.DeleteFunc(reading, func(e *expr.Expr) bool { return e == nil }) {
		for _, ref := range e.Refs() {
			value, _ := s.Lookup(ref.Name)
			if members, isMap := value.(map[string]any); isMap && ref.Field != "" {
				value = members[ref.Field]
			}
			if ref.Name != "now" {
				judged = append(judged, value)
			}
		}
	}
	return expr.Text(judged)
}

// FingerprintOf is the plain digest of what a check judged. It is for matching, and not for readers.
func FingerprintOf(judged string) string {
	sum := sha256.Sum256([]byte(judged))
	return hex.EncodeToString(sum[:16])
}

// FindingAdded records a finding, which is accepted from the start if an acceptance stands.
type FindingAdded struct {
	Place
	Finding
}

func (e *FindingAdded) apply(s *State, _ time.Time) {
	s.top().Findings = append(s.top().Findings, e.Finding)
}
