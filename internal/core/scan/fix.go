package scan

import (
	"bytes"
	"context"
	"path"
	"slices"

	"github.com/fermata/fermata/internal/core/suggest"
	"github.com/fermata/fermata/workflow/fault"
)

// A Suggestion is a rule's remedy for one finding.
type Suggestion struct {
	Finding Finding `json:"finding"`
	Why     string  `json:"why,omitempty"`
	Before  string  `json:"before,omitempty"`
	After   string  `json:"after,omitempty"`
	// Edit is nil unless a re-scan showed that it removes the finding and adds none.
	Edit *Edit `json:"edit,omitempty"`
}

// An Edit replaces Old, which is the lines from Line to EndLine without the last line ending.
type Edit struct {
	Line    int    `json:"line"`
	EndLine int    `json:"end_line"`
	Old     string `json:"old"`
	New     string `json:"new"`
}

// The statuses of a [Verification].
const (
	// Resolved means that the rule no longer fires, or only where it was known to.
	Resolved = "resolved"
	// NotResolved means that the finding is still there.
	NotResolved = "not-resolved"
	// Unclear means that the fingerprint is gone, but the rule fires on what may be the same code, changed.
	Unclear = "unclear"
	// Rescanned means that no finding was named.
	Rescanned = "rescanned"
)

// A Verification is what a re-scan says of a fix.
type Verification struct {
	Status string `json:"status"`
	// Remaining holds the file's findings, and New those that were not there before.
	Remaining []Finding `json:"remaining"`
	New       []Finding `json:"new"`
	// Omitted counts what [Shorten] left out of Remaining.
	Omitted int `json:"omitted,omitempty"`
}

// searchOne refuses a file that a scan would skip: having no findings there proves nothing.
func (s *Scanner) searchOne(ctx context.Context, f File) (*source, []hit, error) {
	src, reason := open(f)
	if src == nil {
		return nil, nil, fault.New(fault.InvalidValues, "%.200q cannot be scanned: %s", f.Path, reason).
			WithHint("Send the whole source file, as scan_files would accept it.")
	}
	hits := s.search(ctx, src)
	return src, hits, ctx.Err()
}

// SuggestFix gives the remedy for the finding in file that has the fingerprint.
func (s *Scanner) SuggestFix(ctx context.Context, file File, fingerprint string) (Suggestion, error) {
	src, hits, err := s.Knowing(func(other string) bool { return other == fingerprint }).searchOne(ctx, file)
	if err != nil {
		return Suggestion{}, err
	}
	i := slices.IndexFunc(hits, func(h hit) bool { return h.Fingerprint == fingerprint })
	if i < 0 {
		return Suggestion{}, fault.New(fault.NotFound, "%q has no finding with the fingerprint %.64q", src.path, fingerprint).
			WithHint("Scan the file again, under the same path.")
	}
	h := hits[i]
	return Suggestion{h.Finding, h.rule.Why, h.rule.Before, h.rule.After, s.confirmedEdit(ctx, src, h, hits)}, ctx.Err()
}

func (s *Scanner) confirmedEdit(ctx context.Context, src *source, h hit, hits []hit) *Edit {
	if h.rule.Edit == nil {
		return nil
	}
	find, seen := h.rule.Edit.Find, h.statement.of(src.readable(h.rule))
	places := find.FindAllSubmatchIndex(seen, -1)
	if places == nil {
		return nil
	}
	old := h.statement.of(src.text)
	var changed []byte
	done := 0
	for _, groups := range places {
		changed, done = find.Expand(append(changed, old[done:groups[0]]...), []byte(h.rule.Edit.Replace), old, groups), groups[1]
	}
	changed = append(changed, old[done:]...)
	if masked, _ := s.mask(old, 0); !bytes.Equal(masked, old) {
		return nil // the edit would repeat a secret
	}
	_, after, err := s.searchOne(ctx, File{src.path, slices.Concat(src.text[:h.statement.from], changed, src.text[h.statement.to:])})
	left := map[*rule]int{h.rule: -1}
	for _, before := range hits {
		left[before.rule]++
	}
	if err != nil || slices.ContainsFunc(after, func(h hit) bool { left[h.rule]--; return left[h.rule] < 0 }) {
		return nil
	}
	return &Edit{src.lineAt(h.statement.from), src.lineAt(h.statement.to - 1), string(old), string(changed)}
}

// VerifyFix scans the file again, and judges a finding that is named by its rule, its fingerprint or both.
// before holds the fingerprints that the file had; with it, a rule's other findings do not make a fix unclear.
func (s *Scanner) VerifyFix(ctx context.Context, file File, ruleID, fingerprint string, before []string) (Verification, error) {
	var ids []string
	for _, r := range s.rules {
		ids = append(ids, r.id)
	}
	if i := slices.IndexFunc(ids, func(id string) bool { return path.Base(id) == ruleID }); i >= 0 {
		ruleID = ids[i]
	}
	if ruleID != "" && !slices.Contains(ids, ruleID) {
		return Verification{}, fault.New(fault.InvalidValues, "there is no pattern rule %.100q%s", ruleID, suggest.Hint(ruleID, ids)).
			WithHint("Give the rule as the finding names it.")
	}
	known := map[string]bool{fingerprint: true}
	for _, earlier := range before {
		known[earlier] = true
	}
	_, hits, err := s.Knowing(func(other string) bool { return known[other] }).searchOne(ctx, file)
	if err != nil {
		return Verification{}, err
	}
	v := Verification{Status: Resolved, Remaining: []Finding{}, New: []Finding{}}
	for _, h := range hits {
		if v.Remaining = append(v.Remaining, h.Finding); !known[h.Fingerprint] {
			v.New = append(v.New, h.Finding)
		}
	}
	switch {
	case ruleID == "" && fingerprint == "":
		v.Status = Rescanned
	case slices.ContainsFunc(v.Remaining, func(f Finding) bool { return f.Fingerprint == fingerprint || fingerprint == "" && f.Rule == ruleID }):
		v.Status = NotResolved
	case slices.ContainsFunc(v.New, func(f Finding) bool { return ruleID == "" || f.Rule == ruleID }):
		v.Status = Unclear
	case fingerprint != "":
		if secrets := s.CommentedSecrets(ctx, file, ruleID); secrets != nil {
			v.Status, v.Remaining, v.New = Unclear, append(v.Remaining, secrets...), append(v.New, secrets...)
		}
	}
	v.New, _ = Shorten(v.New)
	v.Remaining, v.Omitted = Shorten(v.Remaining)
	return v, ctx.Err()
}

// CommentedSecrets gives what a rule for secrets finds in a file's comments, or what any such rule does
// if ruleID is empty. A scan passes over comments, but a secret that was commented out has not gone.
func (s *Scanner) CommentedSecrets(ctx context.Context, file File, ruleID string) (found []Finding) {
	src, _ := open(file)
	if src == nil {
		return nil
	}
	src.lex()
	comments := bytes.Clone(src.text)
	for i, c := range src.code {
		if c != ' ' {
			blank(comments[i : i+1])
		}
	}
	for _, h := range s.search(ctx, &source{path: src.path, syntax: src.syntax, text: comments, code: comments, names: comments}) {
		if h.rule.Secret && h.rule.Sees != "all" && (ruleID == "" || h.Rule == ruleID) {
			found = append(found, h.Finding)
		}
	}
	return found
}
