package run

import (
	"errors"
	"fmt"
	"time"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/look"
	"github.com/fermata/fermata/workflow/ruleset"
)

func init() {
	defineEvent[*Caught]("rule.caught", Wording{look.Warning, look.Alert, "Caught an error", "{error}"})
}

// The codes of the failures that the core itself raises.
const (
	codeExpression    = "expression"
	codeTimeout       = "timeout"
	codeLimit         = "limit"
	codeFailed        = "failed"
	codeInvalidValue  = "invalid_value"
	codeInvalidInputs = "invalid_inputs"
	codeInvalidOutput = "invalid_outputs"
	codeVetoed        = "vetoed"
)

// A Failure is an error inside a run, and where it arose.
type Failure struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Ruleset string `json:"ruleset,omitempty"`
	Rule    string `json:"rule,omitempty"`
	Line    int    `json:"line,omitempty"`
	// Status and Body are those of an HTTP response.
	Status int `json:"status,omitempty"`
	Body   any `json:"body,omitempty"`
	// Unmasked is the message as rules see it, if Message has a secret masked. No reader gets it.
	Unmasked string     `json:"unmasked,omitempty"`
	BodyMask *expr.Mask `json:"body_mask,omitempty"`

	// fatal failures pass every on_error.
	fatal bool
}

func (f *Failure) Error() string { return f.Message }

// QuotesValues reports whether the message of a failure with the code may hold values of the run.
func QuotesValues(code string) bool {
	return code != codeExpression && code != codeTimeout && code != codeLimit && code != codeOverlap
}

func failf(code, format string, args ...any) *Failure {
	return &Failure{Code: code, Message: fmt.Sprintf(format, args...)}
}

func fatal(code, format string, args ...any) *Failure {
	f := failf(code, format, args...)
	f.fatal = true
	return f
}

// failure places an error at an action of the current frame, or at its rule if a is nil.
func (d *decision) failure(err error, a *ruleset.Action) *Failure {
	const maxMessageBytes, maxBodyBytes = 4 << 10, 16 << 10 // every position inside an on_error repeats them
	f := Failure{Code: codeExpression, Message: err.Error()}
	if known, ok := errors.AsType[*Failure](err); ok {
		f = *known
	}
	f.Message, f.Unmasked = clip(f.Message, maxMessageBytes), clip(f.Unmasked, maxMessageBytes)
	if expr.Size(f.Body)+f.BodyMask.Size() > maxBodyBytes {
		if f.BodyMask != nil { // masked before it is cut, or a part of a secret would show
			f.BodyMask = &expr.Mask{Text: clip(expr.Text(f.BodyMask.Hide(f.Body)), maxMessageBytes)}
		}
		f.Body = clip(expr.Text(f.Body), maxBodyBytes)
	}
	if len(d.Frames) == 0 {
		return &f
	}
	rs := d.ruleset()
	f.Ruleset = rs.Name
	if index := d.top().Rule; index < len(rs.Rules) {
		f.Rule, f.Line = rs.Rules[index].Name, rs.Rules[index].Line
	}
	if a != nil {
		f.Line = a.Line
	}
	return &f
}

// raise hands a failure to the nearest on_error, looking outwards from an
// action of the frame at depth; a nil action skips that frame. With no handler
// the run fails where it stands, so that a retry can go on from there.
func (d *decision) raise(failure *Failure, depth int, from *ruleset.Action) {
	if failure.Code == codeFailed && depth == len(d.Frames)-1 {
		from = nil // fail ends its own rule set, whatever surrounds it
	}
	for ; depth >= 0 && !failure.fatal; depth-- {
		if a := handler(from); a != nil {
			d.catch(failure, depth, a)
			return
		}
		if depth > 0 {
			caller := d.Frames[depth-1]
			from = d.env.Rulesets[caller.Ruleset].Action(caller.At)
		}
	}
	failure.fatal = false
	d.emit(&Failed{Error: failure, Position: d.stop()})
}

// handler returns the nearest action, from a outwards, whose on_error is not already running.
func handler(a *ruleset.Action) *ruleset.Action {
	for through := ruleset.BranchDo; a != nil; through, a = a.Branch, a.Parent {
		if len(a.OnError) > 0 && through != ruleset.BranchOnError {
			return a
		}
	}
	return nil
}

func (d *decision) catch(failure *Failure, depth int, a *ruleset.Action) {
	d.bytes += len(failure.Message) + len(failure.Unmasked) + expr.Size(failure.Body) + failure.BodyMask.Size()
	d.emit(&Caught{Depth: depth, At: a.Path, Error: failure, Position: d.stop()})
	d.charge()
	d.dropLocalsIn(a)
	if a.Resumes && a.Into() != "" { // or what follows would take an earlier result for this one's
		_ = d.write(a.Into(), expr.Marked{}) // a null always fits
	}
	d.top().setLocal(a.Path, Local{Error: failure})
	d.enter(a.OnError)
}

// Caught records that the on_error at a path of the frame at Depth took a failure, ending the frames above.
type Caught struct {
	Depth int      `json:"depth,omitempty" show:"all"`
	At    string   `json:"at,omitempty"`
	Error *Failure `json:"error" show:"failure"`
	// Position is where the failure arose. Format 1 has neither it nor At.
	Position *Position `json:"position,omitempty"`
}

func (e *Caught) apply(s *State, _ time.Time) {
	if e.Position != nil {
		e.Position.apply(s)
	}
	s.noteCaught(e)
	s.Frames, s.failed = s.Frames[:e.Depth+1], failedCall{}
}
