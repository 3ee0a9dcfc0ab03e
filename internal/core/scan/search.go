package scan

import (
	"bytes"
	"context"
	"regexp"
	"slices"
	"strings"
)

// A hit is a finding with its place.
type hit struct {
	Finding
	rule             *rule
	statement, match span
}

// A fileSearch gives each rule at most one hit in each statement.
type fileSearch struct {
	*source
	lower   []byte
	isTest  bool
	hits    []hit
	found   map[place]bool
	excused map[*rule]bool
}

type place struct {
	rule      *rule
	statement int
}

// search gives only some of the hits once ctx has ended.
func (s *Scanner) search(ctx context.Context, src *source) []hit {
	if src.code == nil {
		src.lex()
	}
	f := fileSearch{
		source:  src,
		lower:   lowerASCII(src.text),
		isTest:  testPath.MatchString(src.path),
		found:   map[place]bool{},
		excused: map[*rule]bool{},
	}
	// next holds, for each probe, the offset at which its untried statements start.
	next := make([]int, len(s.probes))
	try := func(i, offset int) {
		if offset >= next[i] {
			if next[i] = len(src.text); ctx.Err() == nil {
				next[i] = f.try(&s.probes[i], offset)
			}
		}
	}
	for i, p := range s.probes {
		if !f.concerns(p.rule) {
			next[i] = len(src.text)
		}
		for !p.indexed && next[i] < len(src.text) {
			try(i, next[i])
		}
	}
	s.index.search(f.lower, try)

	slices.SortStableFunc(f.hits, func(a, b hit) int { return a.match.from - b.match.from })
	names := fingerprinter{Scanner: s, src: src, firstScope: map[string]string{}, given: map[string]int{}}
	for i := 0; i < len(f.hits) && ctx.Err() == nil; i++ {
		f.hits[i].Finding = s.describe(src, f.hits[i], &names)
	}
	sortByLine(f.hits)
	return f.hits
}

func matchesAny(list []*regexp.Regexp, text []byte) bool {
	return slices.ContainsFunc(list, func(re *regexp.Regexp) bool { return re.Match(text) })
}

func matchesAll(list []*regexp.Regexp, text []byte) bool {
	return !slices.ContainsFunc(list, func(re *regexp.Regexp) bool { return !re.Match(text) })
}

func (f *fileSearch) concerns(r *rule) bool {
	return (r.Languages == nil || slices.Contains(r.Languages, f.language)) && (!r.SkipTests || !f.isTest)
}

// readable is the view for a rule's excuses and excerpts: it has the strings.
func (s *source) readable(r *rule) []byte {
	if r.Sees == "all" {
		return s.text
	}
	return s.code
}

// excuses is asked only once a statement has matched, since it reads the whole file.
func (f *fileSearch) excuses(r *rule) bool {
	excused, known := f.excused[r]
	if !known {
		excused = matchesAny(r.UnlessPath, []byte(f.path)) || !matchesAll(r.WithFile, f.readable(r)) ||
			matchesAny(r.UnlessFile, f.readable(r))
		f.excused[r] = excused
	}
	return excused
}

func (f *fileSearch) fitsContext(r *rule, statement span) bool {
	return (r.WithContext == nil || matchesAll(r.WithContext, f.context(statement, f.view(r.Sees)))) &&
		(r.UnlessContext == nil || !matchesAny(r.UnlessContext, f.context(statement, f.readable(r))))
}

// try judges the statement around an offset, and gives the start of the next one.
func (f *fileSearch) try(p *probe, offset int) (next int) {
	view := f.view(p.Sees)
	statement := lineAround(view, offset)
	next = find(view, statement.to, "\n") + 1
	if !allMet(p.needs, statement.of(f.lower)) {
		return next
	}
	text, here := statement.of(view), place{p.rule, statement.from}
	at := p.match.FindIndex(text)
	if at != nil && !f.found[here] && matchesAll(p.With, text) && !matchesAny(p.Unless, statement.of(f.readable(p.rule))) &&
		f.fitsContext(p.rule, statement) &&
		!f.excuses(p.rule) {
		f.found[here] = true
		f.hits = append(f.hits, hit{rule: p.rule, statement: statement, match: span{statement.from + at[0], statement.from + at[1]}})
	}
	return next
}

func (s *Scanner) describe(src *source, h hit, names *fingerprinter) Finding {
	r, statement := h.rule, h.statement.of(src.readable(h.rule))
	masked, at := s.mask(statement, h.match.from-h.statement.from)
	start := h.match.to - len(bytes.TrimLeft(h.match.of(src.readable(r)), " \t\r"))
	return Finding{
		Rule: r.id, Severity: r.Severity, CWE: r.CWE, Path: src.path, Line: src.lineAt(start), Message: r.message, Fix: strings.TrimSpace(r.Fix),
		Excerpt: excerpt(masked, at), Fingerprint: names.next(h, masked), Frameworks: slices.Clone(r.frameworks),
	}
}
