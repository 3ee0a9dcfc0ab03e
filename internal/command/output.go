package command

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// A printer writes text that cannot steer a terminal, whoever wrote it.
type printer struct {
	w        io.Writer
	terminal bool
}

func output(cmd *cobra.Command) printer      { return newPrinter(cmd.OutOrStdout()) }
func errorOutput(cmd *cobra.Command) printer { return newPrinter(cmd.ErrOrStderr()) }

func newPrinter(w io.Writer) printer {
	file, ok := w.(*os.File)
	return printer{w, ok && term.IsTerminal(int(file.Fd()))}
}

// The parameters of the terminal's styles.
const faint, red, green, yellow, cyan = "2", "31", "32", "33", "36"

// paint returns text made harmless and, on a terminal that wants it, in a style.
func (p printer) paint(style, text string) string {
	if !p.terminal || os.Getenv("NO_COLOR") != "" || os.Getenv("TERM") == "dumb" {
		return escapeLine(text)
	}
	return "\x1b[" + style + "m" + escapeLine(text) + "\x1b[0m"
}

// isTerminalControl reports whether a terminal would obey r, or reorder the line for it.
func isTerminalControl(r rune) bool {
	return unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

func escape(text string, replacement func(rune) string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, isTerminalControl) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if isTerminalControl(r) {
			b.WriteString(replacement(r))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// escapeLine returns text as one line, with control characters spelled out.
func escapeLine(text string) string {
	return escape(text, func(r rune) string { return strings.Trim(strconv.QuoteRuneToASCII(r), "'") })
}

func (p printer) line(format string, args ...any) {
	fmt.Fprintln(p.w, escapeLine(fmt.Sprintf(format, args...)))
}

// text prints several lines, each after indent.
func (p printer) text(indent, text string) {
	for line := range strings.Lines(text) {
		p.line("%s", strings.TrimRight(indent+strings.ReplaceAll(line, "\t", "    "), " \r\n"))
	}
}

// table prints rows in aligned columns.
func (p printer) table(rows [][]string) {
	var aligned strings.Builder
	w := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprint(w, escapeLine(cell), "\t")
		}
		fmt.Fprintln(w)
	}
	w.Flush()
	p.text("", aligned.String())
}

// details are the rows of a table of names and values.
type details [][]string

// add leaves out an empty value.
func (d *details) add(name, value string) {
	if value != "" {
		*d = append(*d, []string{name, value})
	}
}

func (p printer) json(value any) error { return p.encode(value, "  ") }

func (p printer) encode(value any, indent string) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := io.WriteString(p.w, escape(text.String(), func(r rune) string {
		if r == '\n' { // the encoder has escaped those inside strings
			return "\n"
		}
		return fmt.Sprintf(`\u%04x`, r)
	}))
	return err
}

func addJSONFlag(cmd *cobra.Command) { cmd.Flags().Bool("json", false, "print JSON") }

func wantsJSON(cmd *cobra.Command) bool {
	wanted, _ := cmd.Flags().GetBool("json") // false for a command without the flag
	return wanted
}

// show prints value as JSON if that was asked for, and for people otherwise.
func show[T any](cmd *cobra.Command, value T, forPeople func(printer, T)) error {
	if wantsJSON(cmd) {
		return output(cmd).json(value)
	}
	forPeople(output(cmd), value)
	return nil
}

// formatTime spells a time in the local zone, and the zero time as "".
func formatTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format("2006-01-02 15:04:05 MST")
}

// shortVersion is enough of a digest to tell versions apart, and to name one.
func shortVersion(version string) string {
	digits := strings.TrimPrefix(version, "sha256:")
	return digits[:min(len(digits), 12)]
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// A progressBar keeps one line of a terminal up to date. Elsewhere it prints nothing.
type progressBar struct {
	printer
	step  string
	drawn time.Time
}

func newProgressBar(cmd *cobra.Command) *progressBar { return &progressBar{printer: errorOutput(cmd)} }

func (b *progressBar) move(step string, done, total int64) {
	const width, pause = 30, 100 * time.Millisecond
	if !b.terminal || step == b.step && time.Since(b.drawn) < pause {
		return
	}
	b.step, b.drawn = step, time.Now()
	part := min(float64(done)/float64(max(total, 1)), 1)
	fmt.Fprintf(b.w, "\r%-22s [%-*s] %3.0f%%", step, width, strings.Repeat("=", int(part*width)), 100*part)
}

func (b *progressBar) clear() {
	if b.step != "" {
		fmt.Fprintf(b.w, "\r%60s\r", "")
	}
}
