package document

import "strings"

// A Writer lays out YAML in block style. Keys and values come to it spelled, each on one line.
type Writer struct {
	text   strings.Builder
	indent string
	// dash is set until the first line of a list's item is written.
	dash bool
}

// Line writes text at the current depth. Empty text gives a blank line.
func (w *Writer) Line(text string) {
	switch {
	case w.dash:
		text, w.dash = w.indent[2:]+"- "+text, false
	case text != "":
		text = w.indent + text
	}
	w.text.WriteString(text + "\n")
}

// Field writes a key with its value.
func (w *Writer) Field(key, value string) { w.Line(key + ": " + value) }

// Block writes a key, and under it what body writes.
func (w *Writer) Block(key string, body func()) {
	w.Line(key + ":")
	w.nest(body)
}

// Item makes what body writes one item of a list.
func (w *Writer) Item(body func()) {
	w.dash = true
	w.nest(body)
}

func (w *Writer) nest(body func()) {
	w.indent += "  "
	body()
	w.indent = w.indent[2:]
}

// String gives all that was written.
func (w *Writer) String() string { return w.text.String() }
