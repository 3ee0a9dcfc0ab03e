// Package scan applies pattern rules to source files. It reads no disk and keeps nothing.
package scan

import (
	"cmp"
	"context"
	"regexp"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/fermata/fermata/workflow/ruleset"
)

// A Scanner is safe for concurrent use.
type Scanner struct {
	rules  []*rule
	probes []probe
	index  wordIndex
	// masks match the secrets that rules name, and the likely ones.
	masks []secretMask
	known func(fingerprint string) bool
	shown func(fingerprint string) string
}

type rule struct {
	*ruleset.Pattern
	id, message string
	frameworks  []string
}

// A probe is one of a rule's Match expressions. Unless it is indexed, it tries every statement.
type probe struct {
	*rule
	match   *regexp.Regexp
	needs   []need
	indexed bool
}

// New returns a scanner for the patterns in sets. Give it [Pack] to include the built-in ones.
func New(sets []*ruleset.RuleSet) *Scanner {
	s := &Scanner{
		masks: slices.Clone(likelyMasks()),
		index: wordIndex{buckets: map[uint16][]indexed{}},
		known: func(string) bool { return false },
	}
	s.shown = func(fingerprint string) string { return fingerprint }
	for _, set := range sets {
		for _, r := range set.Rules {
			if r.Pattern != nil {
				s.add(set.Describe(r), r.Pattern)
			}
		}
	}
	return s
}

func (s *Scanner) add(info ruleset.RuleInfo, pattern *ruleset.Pattern) {
	r := &rule{Pattern: pattern, id: info.ID, message: cmp.Or(pattern.Message, info.Description, info.Name)}
	for _, name := range Frameworks {
		if slices.ContainsFunc(info.Tags, func(tag string) bool { return framework(tag) == name }) {
			r.frameworks = append(r.frameworks, name)
		}
	}
	s.rules = append(s.rules, r)
	if r.Secret {
		s.masks = append(s.masks, masksOf(r.Match)...)
	}
	var shared []need
	for _, re := range r.With {
		shared = append(shared, needsOf(re)...)
	}
	for _, re := range r.Match {
		p := probe{rule: r, match: re, needs: append(needsOf(re), shared...)}
		if words := rarest(p.needs); words != nil && words.shortest() >= keySize {
			p.indexed = true
			for _, word := range words {
				s.index.add(word, len(s.probes))
			}
		}
		s.probes = append(s.probes, p)
	}
}

// Scan applies the rules tagged with any of the frameworks, or all if none is given.
// Findings come in the order of the files, then by line.
func (s *Scanner) Scan(ctx context.Context, files []File, frameworks []string) (Report, error) {
	frameworks, err := CheckFrameworks(frameworks)
	if err != nil {
		return Report{}, err
	}
	parts, seen := make([]Report, len(files)), map[string]bool{}
	for i, f := range files {
		if seen[CleanPath(f.Path)] {
			parts[i].Skipped = []Skipped{{f.Path, "badly named: an earlier file has this path"}}
		}
		seen[CleanPath(f.Path)] = true
	}
	var workers sync.WaitGroup
	var taken atomic.Int64
	for range min(len(files), runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for i := taken.Add(1) - 1; i < int64(len(files)) && ctx.Err() == nil; i = taken.Add(1) - 1 {
				if parts[i].Skipped == nil {
					parts[i] = s.scanFile(ctx, files[i], frameworks)
				}
			}
		})
	}
	workers.Wait()
	var report Report
	report.Add(Report{})
	for _, part := range parts {
		report.Add(part)
	}
	return report, ctx.Err()
}

func (s *Scanner) scanFile(ctx context.Context, f File, frameworks []string) Report {
	src, reason := open(f)
	if src == nil {
		return Report{Skipped: []Skipped{{f.Path, reason}}}
	}
	report := Report{Files: 1}
	for _, h := range s.search(ctx, src) {
		if h.Concerns(frameworks) {
			report.Findings = append(report.Findings, h.Finding)
		}
	}
	return report
}
