package run

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fermata/fermata/workflow/access"
)

func isRole(assignee string) bool { return strings.HasPrefix(assignee, access.RolePrefix) }

// expand puts the members of each role in its place.
func (d *decision) expand(people []string) (emails []string, err error) {
	for _, person := range people {
		members := []string{person}
		if role, ok := strings.CutPrefix(person, access.RolePrefix); ok {
			if members, err = d.env.Members(role); err != nil {
				return nil, err
			}
		}
		emails = append(emails, members...)
	}
	return emails, nil
}

// answerers expands roles, and leaves out whoever cannot answer.
func (d *decision) answerers(f *Form, people []string) ([]any, error) {
	emails, err := d.expand(people)
	if err != nil {
		return nil, err
	}
	barred, err := d.expand(slices.Concat(f.Exclude, f.HandedOver))
	if err != nil {
		return nil, err
	}
	addresses, skipped := []any{}, map[string]bool{}
	for _, email := range barred {
		skipped[email] = true
	}
	for _, email := range emails {
		if d.env.Removed != nil && !skipped[email] && slices.Contains(people, email) { // a role has only users
			if skipped[email], err = d.env.Removed(email); err != nil {
				return nil, err
			}
		}
		if !skipped[email] && !f.answeredBy(email) {
			addresses, skipped[email] = append(addresses, email), true
		}
	}
	return addresses, nil
}

// everAsked lists the assignees, with those whom an escalation will add in time.
func (f *Form) everAsked() []string {
	if f.EscalateAt.IsZero() || !f.EscalateAt.Before(f.ExpiresAt) {
		return f.Assignees
	}
	return slices.Concat(f.Assignees, f.EscalateTo)
}

// shortfall says why people cannot give the answers that f lacks, or is empty. A role that is
// too small even without the exclusions is no shortfall: it has yet to be filled.
func (d *decision) shortfall(f *Form, people []string) (string, error) {
	needed := max(f.Quorum, 1) - len(f.Answers)
	able, err := d.answerers(f, people)
	if err != nil || len(able) >= needed {
		return "", err
	}
	roles := slices.DeleteFunc(slices.Clone(people), func(p string) bool { return !isRole(p) || slices.Contains(f.Exclude, p) })
	for _, role := range roles {
		if members, err := d.expand([]string{role}); err != nil || len(members) == 0 {
			return "", err
		}
	}
	if len(roles) > 0 {
		if all, err := d.answerers(&Form{Answers: f.Answers}, people); err != nil || len(all) < needed {
			return "", err
		}
	}
	if len(able) == 0 {
		return "none of the assignees may answer", nil
	}
	return fmt.Sprintf("the form needs %d more answers, but only %d of the assignees may answer", needed, len(able)), nil
}

// needAnswerers fails the run at a form that could never be finished. One that only its escalation
// could answer is escalated at once.
func (d *decision) needAnswerers(t *Terms) error {
	if len(t.Assignees) == 0 {
		return nil
	}
	if len(t.EscalateTo) > 0 {
		nobody, err := d.shortfall(&Form{Terms: Terms{Exclude: t.Exclude}}, t.Assignees)
		if err != nil {
			return &envError{err}
		}
		if nobody != "" {
			t.EscalateAt = d.env.Now
		}
	}
	f := &Form{Terms: *t}
	switch reason, err := d.shortfall(f, f.everAsked()); {
	case err != nil:
		return &envError{err}
	case reason != "":
		return fatal(codeInvalidValue, "%s; whoever started the run, is excluded or was removed as a user does not count", reason)
	}
	return nil
}
