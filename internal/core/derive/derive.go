// Package derive helps to move existing validation into rule sets. [Ruleset] writes one from a
// JSON Schema or an OpenAPI component, and [Analyze] finds the schemas and validation code in files.
// Neither reads a file or the network.
package derive

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"strings"

	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

// Options choose what [Ruleset] reads and writes.
type Options struct {
	// Component names a schema under components/schemas, $defs or definitions.
	// An OpenAPI document with several needs it.
	Component string
	// Name is the rule set's. By default it comes from the component, the title or the file's name.
	Name string
}

// A Result is a rule set, and every way in which it differs from its schema.
type Result struct {
	Name string `json:"name"`
	// Content is the rule set in YAML.
	Content string `json:"content"`
	// Input, if set, is the one input that holds the instance. Otherwise its members are the inputs.
	Input string `json:"input,omitempty"`
	Notes []Note `json:"notes"`
}

// A Note is a place where the rule set and a validator can disagree.
type Note struct {
	// Pointer is a JSON pointer into the file.
	Pointer string `json:"pointer"`
	// Kind is "dropped" for a keyword that is not enforced. Other kinds tell how Field is read.
	Kind string `json:"kind"`
	// Field is a path among the inputs, with * for a list's rows.
	Field  string `json:"field,omitempty"`
	Reason string `json:"reason"`
}

// Dropped is the kind of [Note] for a keyword that the rule set does not enforce.
const Dropped = "dropped"

// wholeInput holds an instance whose members cannot be inputs.
const wholeInput = "value"

// A deriver makes one rule set.
type deriver struct {
	*schemaFile
	inputs *field
	checks []check
	notes  []Note
	noted  map[Note]bool
	// losses counts each time that a condition was made weaker than its schema.
	losses int
}

// Ruleset derives a rule set that allows the instances which a schema holds valid, apart from its notes.
// The file is JSON or YAML. An error is a [fault.Error] or [ruleset.Problems], or the context's.
func Ruleset(ctx context.Context, file ruleset.File, options Options) (Result, error) {
	doc, err := readDocument(file)
	if err != nil {
		return Result{}, err
	}
	root, component, err := doc.choose(options.Component)
	if err != nil {
		return Result{}, err
	}
	d := &deriver{schemaFile: doc, noted: map[Note]bool{}, notes: []Note{}}
	stem, _, _ := strings.Cut(path.Base(file.Path), ".")
	result := Result{Name: cmp.Or(options.Name, rulesetName(cmp.Or(component, root.text("title"), stem)))}

	switch whole := d.field(wholeInput, []schema{root}, 0); {
	case whole == nil:
	case whole.fitForInputs():
		d.inputs = whole
		d.addChecks(whole, value{field: whole, top: true}, "", func(s string) string { return s })
	default:
		result.Input, whole.Required = wholeInput, whole.types&null == 0
		d.inputs = &field{members: []*field{whole}}
		d.addMemberChecks(d.inputs, value{field: d.inputs, top: true}, "", func(s string) string { return s })
	}
	if d.exhausted() {
		return Result{}, fault.New(fault.TooLarge,
			"the schema is too large once its references are written out; derive a smaller component")
	}
	if d.inputs == nil {
		return Result{}, fault.New(fault.Malformed,
			"#%s cannot be an input: it needs one type, and so do its items if it is an array", root.pointer)
	}

	result.Notes, result.Content = d.notes, d.write(result.Name, root)
	set, problems := ruleset.Parse(ruleset.File{Path: "the derived rule set", Content: []byte(result.Content)}, nil)
	if problems.Failed() {
		return Result{}, problems
	}
	result.Content += writeTests(d.findTests(ctx, set, len(result.Content)), maxFile-len(result.Content))
	return result, ctx.Err()
}

func (d *deriver) note(n Note) {
	if !d.noted[n] {
		d.noted[n] = true
		d.notes = append(d.notes, n)
	}
}

// drop notes a keyword that is not enforced, and gives the condition that stands for it.
func (d *deriver) drop(at schema, reason string) string {
	d.losses++
	d.note(Note{Pointer: at.pointer, Kind: Dropped, Reason: reason})
	return always
}

var (
	wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	notInName = regexp.MustCompile(`[^a-z0-9]+`)
)

func snakeCase(text string, limit int) string {
	name := strings.Trim(notInName.ReplaceAllString(strings.ToLower(wordStart.ReplaceAllString(text, "${1}_$2")), "_"), "_")
	return name[:min(len(name), limit)]
}

// rulesetName has a prefix that no built-in tool has.
func rulesetName(text string) string {
	return "validate_" + cmp.Or(snakeCase(text, 31), "input")
}
