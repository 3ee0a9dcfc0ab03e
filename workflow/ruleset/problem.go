package ruleset

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fermata/fermata/internal/core/document"
	"github.com/fermata/fermata/internal/core/suggest"
)

// A Problem is a mistake in a file or, if Warning is set, something that is probably one.
// Line and Column count from 1, in characters; both are 0 if the file could not be read.
type Problem struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Column  int    `json:"column"`
	Message string `json:"message"`
	Warning bool   `json:"warning,omitempty"`
}

// String gives file:line:column: message.
func (p Problem) String() string {
	text := p.Message
	if p.Warning {
		text = "warning: " + text
	}
	place := p.File
	if p.Line > 0 {
		place = strings.TrimPrefix(fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column), ":")
	}
	if place == "" {
		return text
	}
	return place + ": " + text
}

// Problems are in order of place within each file.
type Problems []Problem

// Error gives one problem a line.
func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

// Failed reports whether any problem is more than a warning.
func (ps Problems) Failed() bool {
	return slices.ContainsFunc(ps, func(p Problem) bool { return !p.Warning })
}

// These bound the work spent on a file that is all mistakes.
const (
	maxProblems = 200
	maxHintWork = 20_000_000 // pairs of letters compared
)

// A reporter collects the problems of one file.
type reporter struct {
	file     string
	source   []byte
	problems Problems
	errors   int
	hintWork int
	// stored is set while a version that was once published is read. It passed the checks of its day.
	stored bool
}

// unreadable makes what is reported until done fail a stored version too: the text has no meaning to go on with.
func (r *reporter) unreadable() (done func()) {
	stored := r.stored
	r.stored = false
	return func() { r.stored = stored }
}

func (r *reporter) full() bool { return r.errors > maxProblems }

// errorf refuses to publish. A stored version goes on, so what is being read must stay usable.
func (r *reporter) errorf(at document.Place, format string, args ...any) {
	if r.stored {
		return
	}
	if r.errors++; !r.full() {
		r.add(at, fmt.Sprintf(format, args...), false)
	}
}

func (r *reporter) warnf(at document.Place, format string, args ...any) {
	if len(r.problems) < maxProblems {
		r.add(at, fmt.Sprintf(format, args...), true)
	}
}

func (r *reporter) add(at document.Place, message string, warning bool) {
	problem := Problem{File: r.file, Message: message, Warning: warning}
	if n, ok := at.(*document.Node); ok && n.Sheet != nil {
		problem.File, problem.Message = n.Sheet.File, message+n.Hint
	}
	problem.Line, problem.Column = at.Locate(r.source)
	r.problems = append(r.problems, problem)
}

// unknown reports a word that is not among the valid ones, with the nearest of them or, if none
// is near and they are few, all of them. The format takes the word first.
func (r *reporter) unknown(at document.Place, word string, valid func() []string, format string, args ...any) {
	words := r.candidates(word, valid)
	hint := suggest.Hint(word, words)
	if hint == "" && len(words) > 0 && len(words) <= 30 {
		hint = fmt.Sprintf("; expected %.400s", oneOf(words))
	}
	r.errorf(at, "%s%s", fmt.Sprintf(format, append([]any{suggest.Shorten(word)}, args...)...), hint)
}

// candidates gives the words to compare word with, or none once hints have cost too much.
func (r *reporter) candidates(word string, valid func() []string) []string {
	if r.full() || r.hintWork > maxHintWork {
		return nil
	}
	words := valid()
	for _, w := range words {
		if r.hintWork += len(word) * len(w); r.hintWork > maxHintWork {
			return nil
		}
	}
	return words
}

// result sorts the problems and drops those that an alias repeated.
func (r *reporter) result() Problems {
	slices.SortFunc(r.problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line),
			cmp.Compare(a.Column, b.Column), cmp.Compare(a.Message, b.Message))
	})
	problems := slices.Compact(r.problems)
	if r.full() {
		last := problems[len(problems)-1]
		last.Message, last.Warning = fmt.Sprintf("there are more than %d problems; the rest are not shown", maxProblems), false
		problems = append(problems, last)
	}
	return problems
}

func among(words ...string) func() []string { return func() []string { return words } }

func oneOf(words []string) string {
	last := len(words) - 1
	if last == 0 {
		return words[0]
	}
	return strings.Join(words[:last], ", ") + " or " + words[last]
}
