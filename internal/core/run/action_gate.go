package run

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/look"
	"github.com/fermata/fermata/workflow/ruleset"
)

func init() {
	defineAction((*decision).passGate)
	defineEvent[*GateDecided]("gate.decided", Wording{look.Info, look.Lock, "The gate decided to *{decision}*", ""})
}

// The decisions of a gate.
const (
	Allow = "allow"
	Deny  = "deny"
)

const codeDenied = "denied"

// maxFindingsOnForm keeps a form readable; the rest go on the next.
const maxFindingsOnForm = 50

func (f Finding) blocking() bool { return f.Blocks && (f.Status == Open || f.Status == Refused) }

func (f Finding) denies() bool {
	return f.blocking() && (f.Status == Refused || f.Severity == "error" && f.AcceptBy == nil)
}

func (d *decision) passGate(_ *ruleset.Action, step *ruleset.Gate) error {
	decided, err := d.gate(step)
	if d.top().After = decided; d.top().Decision == Deny {
		d.goToRule(len(d.ruleset().Rules))
	}
	return err
}

// gate decides, or else pauses on a form, after which it is evaluated again.
func (d *decision) gate(g *ruleset.Gate) (decided bool, err error) {
	findings := d.top().Findings
	first := slices.IndexFunc(findings, Finding.blocking)
	switch {
	case first < 0:
		d.emit(&GateDecided{d.place(), Allow})
		return true, nil
	case slices.ContainsFunc(findings, Finding.denies):
		d.emit(&GateDecided{d.place(), Deny})
		return true, nil
	}
	terms, err := d.terms(g.ExpiresIn, "")
	if err != nil {
		return false, err
	}
	terms.MaxUses, terms.Assignees = 1, findings[first].AcceptBy
	terms.AllowAgents = terms.Assignees == nil
	if starter := d.StartedBy.Email; starter != "" && terms.Assignees != nil {
		terms.Exclude = []string{starter}
	}
	if err := d.needAnswerers(&terms); err != nil {
		return false, err
	}
	for _, f := range findings {
		if f.blocking() && slices.Equal(f.AcceptBy, terms.Assignees) && len(terms.Findings) < maxFindingsOnForm {
			terms.Findings = append(terms.Findings, f.Fingerprint)
			terms.Description = append(terms.Description, sentence(f.Message), f.detail())
		}
	}
	terms.Title = gateTitle(terms)
	d.bytes += expr.Size(terms.Description)
	d.emit(&FormOpened{Place: d.place(), Terms: terms, Position: d.stop()})
	return false, d.notify(g.Notify, d.Form(terms.Pause).WaitingFor())
}

func gateTitle(t Terms) string {
	title, noun := "Accept %s?", "risk"
	if t.Assignees == nil {
		title, noun = "Go on despite %s?", "warning"
	}
	if len(t.Findings) == 1 {
		return fmt.Sprintf(title, "this "+noun)
	}
	return fmt.Sprintf(title, fmt.Sprintf("these %d %ss", len(t.Findings), noun))
}

func (f Finding) detail() string {
	detail := fmt.Sprintf("From the rule %s of %s.", f.Rule, f.Ruleset)
	if f.Fix != "" {
		detail = sentence(f.Fix) + " " + detail
	}
	if f.AcceptFor > 0 {
		detail += " Accepting holds for " + expr.FormatDuration(f.AcceptFor) + ", for the same values."
	}
	return detail
}

func sentence(text string) string {
	if last, _ := utf8.DecodeLastRuneInString(text); unicode.Is(unicode.Sentence_Terminal, last) {
		return text
	}
	return text + "."
}

// gateForm is the ordinary form that stands behind a gate's pause.
func (f *Form) gateForm(a *ruleset.Action) *ruleset.Human {
	h := &ruleset.Human{Fields: forms.Fields{
		{Name: "reason", Type: forms.Text, Label: "Reason for your decision"},
		{Name: "decision", Type: forms.String, Required: true, Options: []any{"accept", "refuse"}, Widget: "buttons"},
	}}
	if len(f.Assignees) > 0 {
		h.Fields[0].Description = "Required if you accept."
		h.Fields[0].RequireWhen, _ = expr.Compile(`form.decision == "accept"`) // a constant that compiles
	}
	h.Description, _ = expr.CompileTemplate(strings.Repeat("- **{{ message }}** {{ detail }}\n", len(f.Findings)))
	if a != nil {
		h.Notify = a.Step.(*ruleset.Gate).Notify
	}
	return h
}

// settleFindings applies the answer to a gate's form.
func (s *State) settleFindings(f *Form, answer Answer) {
	findings := s.top().Findings
	for i, finding := range findings {
		if !slices.Contains(f.Findings, finding.Fingerprint) {
			continue
		}
		finding.Acceptance = &Acceptance{By: answer.By.String(), Reason: clip(expr.Text(answer.Values["reason"]), maxTitleBytes)}
		switch {
		case answer.Values["decision"] != "accept":
			finding.Status = Refused
		case finding.AcceptBy == nil:
			finding.Status = Acknowledged
		case finding.AcceptFor > 0:
			finding.Acceptance.Until = answer.At.Add(finding.AcceptFor)
			s.Granted = append(s.Granted, Granted{finding.Fingerprint, *finding.Acceptance})
			fallthrough
		default:
			finding.Status = Accepted
		}
		findings[i] = finding
	}
}

// Granted is an acceptance that was given in a run, and holds for others.
type Granted struct {
	Fingerprint string
	Acceptance
}

// Decision is allow or deny once a rule set with checks has completed, and else empty.
func (s *State) Decision() string {
	if s.Status != StatusCompleted {
		return ""
	}
	return s.Frames[0].Decision
}

// denial is the error that a nested rule set's deny is to its caller.
func (f *Frame) denial() *Failure {
	i := slices.IndexFunc(f.Findings, Finding.denies)
	return &Failure{Code: codeDenied, Message: fmt.Sprintf("%s denied: %s", f.Ruleset, cmp.Or(f.Findings[i].Message, f.Findings[i].Rule))}
}

// GateDecided records what the findings so far decided.
type GateDecided struct {
	Place
	Decision string `json:"decision" show:"all"`
}

func (e *GateDecided) apply(s *State, _ time.Time) { s.top().Decision = e.Decision }
