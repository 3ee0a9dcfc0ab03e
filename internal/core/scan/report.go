package scan

import (
	"cmp"
	"slices"
)

// Severities lists the gravest first.
var Severities = []string{"error", "warning", "info"}

// A File is source text under its path from the repository's root.
type File struct {
	Path    string
	Content []byte
}

// A Finding is one place where a pattern matched.
type Finding struct {
	// Rule is RULESET/RULE.
	Rule     string `json:"rule"`
	Severity string `json:"severity"`
	CWE      int    `json:"cwe"`
	Path     string `json:"path"`
	Line     int    `json:"line"`
	Message  string `json:"message"`
	Fix      string `json:"fix,omitempty"`
	// Excerpt is the statement on one line, with secrets masked.
	Excerpt string `json:"excerpt"`
	// Fingerprint stays the same when the statement moves within its file. It is made of the masked statement.
	Fingerprint string   `json:"fingerprint"`
	Frameworks  []string `json:"frameworks,omitempty"`
}

// Concerns reports whether the finding's rule has one of the frameworks, or none is given.
func (f Finding) Concerns(frameworks []string) bool {
	return len(frameworks) == 0 || slices.ContainsFunc(f.Frameworks, func(name string) bool { return slices.Contains(frameworks, name) })
}

// Skipped is a file that was not scanned.
type Skipped struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// A Report is the result of a scan.
type Report struct {
	// Files counts those that were scanned.
	Files int `json:"files"`
	// Counts gives the number of findings of each severity.
	Counts   map[string]int `json:"counts"`
	Score    int            `json:"score"`
	Findings []Finding      `json:"findings"`
	Skipped  []Skipped      `json:"skipped"`
	// Omitted counts the findings that [Shorten] left out. Counts and Score include them.
	Omitted int `json:"omitted,omitempty"`
}

// MaxListed bounds the findings in one answer to an agent.
const MaxListed = 1000

// Shorten keeps the gravest MaxListed findings, in their order, and counts the others.
func Shorten(findings []Finding) (kept []Finding, omitted int) {
	room, left := map[string]int{}, MaxListed
	for _, f := range findings {
		room[f.Severity]++
	}
	for _, severity := range Severities {
		room[severity] = min(room[severity], left)
		left -= room[severity]
	}
	kept = slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool { room[f.Severity]--; return room[f.Severity] < 0 })
	return kept, len(findings) - len(kept)
}

// Add takes in the report of further files.
func (r *Report) Add(more Report) {
	if r.Counts == nil {
		r.Counts, r.Findings, r.Skipped = map[string]int{"error": 0, "warning": 0, "info": 0}, []Finding{}, []Skipped{}
	}
	for _, f := range more.Findings {
		r.Counts[f.Severity]++
	}
	r.Files, r.Score = r.Files+more.Files, Score(r.Counts)
	r.Findings, r.Skipped = append(r.Findings, more.Findings...), append(r.Skipped, more.Skipped...)
}

// Blocks reports whether any finding is an error.
func (r Report) Blocks() bool { return r.Counts["error"] > 0 }

// Score is 100, less 10 for each error, 3 for each warning and 1 for each info, and at least 0.
func Score(counts map[string]int) int {
	return max(0, 100-10*counts["error"]-3*counts["warning"]-counts["info"])
}

func sortByLine(hits []hit) {
	slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Rule, b.Rule)) })
}
