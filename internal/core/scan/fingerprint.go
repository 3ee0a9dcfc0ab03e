package scan

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// Knowing returns a scanner that gives a finding a known fingerprint wherever one fits it.
// So a statement keeps its own when an equal statement in another block is fixed.
func (s *Scanner) Knowing(known func(fingerprint string) bool) *Scanner {
	knowing := *s
	knowing.known = known
	return &knowing
}

// Keyed returns a scanner that gives, and takes, each fingerprint as shown makes it.
func (s *Scanner) Keyed(shown func(fingerprint string) string) *Scanner {
	keyed := *s
	keyed.shown = shown
	return &keyed
}

// A fingerprinter names the hits of one file, which it must be given from the top.
// Projects store fingerprints, so what goes into one never changes.
type fingerprinter struct {
	*Scanner
	src *source
	// blocks are open at the offset read, the outermost first.
	blocks []block
	read   int
	// firstScope and given are by identity.
	firstScope map[string]string
	given      map[string]int
}

// A block is a statement, and what is indented under it.
type block struct {
	opener span
	indent int
	// scope is a hash of the masked opener and those around it, made when first needed.
	scope string
}

func withoutSpaces(text []byte) []byte { return bytes.Join(bytes.Fields(text), nil) }

func shortHash(format string, args ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, format, args...))
	return hex.EncodeToString(sum[:12])
}

// next numbers equal statements from the top. One in another block than the first is told
// by that block too, which stays true whatever becomes of the others.
func (f *fingerprinter) next(h hit, masked []byte) string {
	identity, scope := fmt.Sprintf("%s\x00%s\x00%s", h.rule.id, f.src.path, withoutSpaces(masked)), f.scopeAt(h.statement.from)
	if _, met := f.firstScope[identity]; !met {
		f.firstScope[identity] = scope
	}
	scoped := identity + "\x00in " + scope
	f.given[scoped]++
	plain, placed := shortHash("%s\x00%d", identity, f.given[identity]+1), shortHash("%s\x00%d", scoped, f.given[scoped])
	if plain, placed = f.shown(plain), f.shown(placed); f.known(placed) || scope != f.firstScope[identity] && !f.known(plain) {
		return placed
	}
	f.given[identity]++
	return plain
}

// scopeAt names the blocks around the statement at an offset.
func (f *fingerprinter) scopeAt(offset int) (scope string) {
	for code := f.src.code; f.read <= offset; {
		line := span{f.read, find(code, f.read, "\n")}
		f.read = line.to + 1
		if len(bytes.Trim(line.of(code), " \t\r{")) == 0 { // a lone brace belongs to the line above it
			continue
		}
		indent := indentOf(line.of(code))
		for len(f.blocks) > 0 && f.blocks[len(f.blocks)-1].indent >= indent {
			f.blocks = f.blocks[:len(f.blocks)-1]
		}
		f.blocks = append(f.blocks, block{opener: line, indent: indent})
	}
	for i := range len(f.blocks) - 1 {
		b := &f.blocks[i]
		if b.scope == "" {
			masked, _ := f.mask(b.opener.of(f.src.code), 0)
			b.scope = shortHash("%s\x00%s", scope, withoutSpaces(masked))
		}
		scope = b.scope
	}
	return scope
}
