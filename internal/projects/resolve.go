package projects

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"

	"github.com/fermata/fermata/internal/base/permit"
	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/core/scan"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// A Claim says that an issue is fixed.
type Claim struct {
	Fingerprint string
	// File is the whole file as it is now. Its path may be empty, and is else the issue's.
	File scan.File
	Revision
}

// ResolveIssue scans a claim's file, and resolves the issue only if the finding has gone.
// For a file that was emptied or gutted, p must be an administrator.
func (svc *Service) ResolveIssue(ctx context.Context, p access.Principal, project string, claim Claim) (resolved Issue, err error) {
	revision, err := claim.clean()
	if err := cmp.Or(permit.Tool(p, "resolve_issue"), err); err != nil {
		return resolved, err
	}
	hash := fmt.Sprintf("sha256:%x", sha256.Sum256(claim.File.Content))
	err = svc.withProject(ctx, p, project, func(s *projectState) error {
		issue, err := s.issue(claim.Fingerprint)
		switch {
		case err != nil:
			return err
		case claim.File.Path != "" && scan.CleanPath(claim.File.Path) != issue.Path:
			return fault.New(fault.InvalidValues, "the issue is in %q, not in %.200q", issue.Path, claim.File.Path).
				WithHint("Send that file. If it has moved, " + needsPerson)
		case issue.unresolved():
			err = svc.judgeClaim(ctx, p, s, issue, scan.File{Path: issue.Path, Content: claim.File.Content})
			if err == nil {
				err = s.commit(ctx, &s.project.ProjectSettings, projectEvent{
					kind: issueResolved, By: p.Actor, Revision: revision, Fingerprints: []string{issue.Fingerprint},
					Rule: issue.Rule, Path: issue.Path, ContentHash: hash,
				})
			}
		case issue.Evidence.ContentHash != hash: // else this repeats the claim that resolved it
			err = errResolvedAlready()
		}
		if err == nil {
			resolved, err = svc.describeIssue(ctx, issue)
		}
		return err
	})
	return resolved, err
}

const needsPerson = "a person must decide: ask the operator for a full scan, which closes what has gone."

func errResolvedAlready() error {
	return fault.New(fault.Conflict, "the issue is resolved already").WithHint("If its finding has returned, report the file again.")
}

// judgeClaim returns why file does not resolve issue, or nil.
func (svc *Service) judgeClaim(ctx context.Context, p access.Principal, s *projectState, issue *trackedIssue, file scan.File) error {
	staysOpen := func(format string, args ...any) *fault.Error {
		return fault.New(fault.Conflict, "the issue stays open: "+format, args...)
	}
	// The rule is looked for in every rule set, since another token may have reported it.
	sets, err := svc.catalog.PatternSets(ctx, access.Operator())
	if err != nil {
		return err
	}
	if _, err := catalog.ExplainRule(sets, issue.Rule); err != nil {
		return staysOpen("its rule %s is no longer in service, so the server cannot check the file", issue.Rule).
			WithHint("Here " + needsPerson)
	}
	scanner := scan.New(sets).Keyed(s.names.Shown).Knowing(s.hasUnresolved)
	report, err := scanner.Scan(ctx, []scan.File{file}, nil)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(report.Findings, func(f scan.Finding) bool { return f.Fingerprint == issue.Fingerprint }); i >= 0 {
		return staysOpen("%s still fires at %s:%d", issue.Rule, issue.Path, report.Findings[i].Line).
			WithHint("Fix it; suggest_fix shows how." + s.twinHint(issue, report.Findings))
	}
	for _, f := range report.Findings {
		if s.isKin(issue, f) && !s.hasUnresolved(f.Fingerprint) {
			return staysOpen("its line has changed, but %s now fires at %s:%d", f.Rule, issue.Path, f.Line).
				WithHint("Fix that too, then send the file again.")
		}
	}
	if secrets := scanner.CommentedSecrets(ctx, file, issue.Rule); secrets != nil {
		return staysOpen("a comment at %s:%d still holds a secret", issue.Path, secrets[0].Line).
			WithHint("Delete it, then send the file again.")
	}
	if loss := issue.outline.lostIn(file.Content); loss != "" && !p.IsAdmin() {
		return staysOpen("%s %s", issue.Path, loss).WithHint("Send the whole file. If that is all of it, " + needsPerson)
	}
	if len(report.Skipped) > 0 {
		return staysOpen("%s was not scanned: %s", issue.Path, report.Skipped[0].Reason).WithHint("Send the file as source text.")
	}
	return ctx.Err()
}

// isKin reports whether f may be issue in other words: it has that rule, or one that the
// project applies, from the same rule set and for the same weakness.
func (s *projectState) isKin(issue *trackedIssue, f scan.Finding) bool {
	return f.Rule == issue.Rule ||
		f.CWE != 0 && f.CWE == issue.CWE && path.Dir(f.Rule) == path.Dir(issue.Rule) && f.Concerns(s.project.Frameworks)
}

// twinHint names a later issue of the same rule and file that is no longer found. Equal
// statements in one block are numbered from the top, so fixing any of them removes the last one's fingerprint.
func (s *projectState) twinHint(issue *trackedIssue, findings []scan.Finding) string {
	found := map[string]bool{}
	for _, f := range findings {
		found[f.Fingerprint] = true
	}
	gone := issue
	for _, other := range s.issues {
		if other.unresolved() && other.Rule == issue.Rule && other.Path == issue.Path && other.Line > gone.Line &&
			!found[other.Fingerprint] {
			gone = other
		}
	}
	if gone == issue {
		return ""
	}
	return " If you fixed one of several equal statements in a block, resolve " + gone.Fingerprint + ": they close from the last."
}
