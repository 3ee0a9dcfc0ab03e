package run

import (
	"slices"
	"strings"
	"time"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/workflow/ruleset"
)

func init() {
	defineInstantAction((*decision).set)
}

// Writes are changes to the innermost context.
type Writes struct {
	Set map[string]any `json:"set,omitempty" show:"context"`
	// Append holds what was added to the end of a list or text, so that building
	// one in a loop stores each part once.
	Append map[string]any `json:"append,omitempty" show:"context"`
	// Secrets are the masks of the values in Set and Append.
	Secrets Secrets `json:"secrets,omitempty"`
}

func (w *Writes) apply(s *State, _ time.Time) {
	f := s.top()
	for key, value := range w.Set {
		f.put(key, expr.Marked{Value: value, Mask: w.Secrets[key]})
	}
	for key, tail := range w.Append {
		f.extend(key, expr.Marked{Value: tail, Mask: w.Secrets[key]})
	}
}

// A pendingWrite is what the next event will record for a key: its whole value, or else the additions to its end.
type pendingWrite struct {
	whole bool
	tails []expr.Marked
	size  int
}

// set makes all of its assignments or none, so that a retry does not make one twice.
func (d *decision) set(_ *ruleset.Action, step *ruleset.Set) error {
	type before struct {
		value   expr.Marked
		pending pendingWrite
	}
	f, bytes := d.top(), d.bytes
	undo := make([]before, 0, 4)
	for _, a := range step.Assignments {
		undo = append(undo, before{f.get(a.Key), d.written[a.Key]})
		err := d.assign(a)
		if err == nil {
			continue
		}
		for i, was := range slices.Backward(undo) {
			key := step.Assignments[i].Key
			f.put(key, was.value)
			if delete(d.written, key); was.pending.whole || was.pending.tails != nil {
				d.written[key] = was.pending
			}
		}
		d.bytes = bytes
		return err
	}
	return nil
}

func (d *decision) assign(a ruleset.Assignment) error {
	f := d.top()
	if !isLong(f.Context[a.Key]) {
		value, err := d.value(a.Value)
		if err != nil {
			return err
		}
		return d.write(a.Key, value)
	}
	value, adds, err := a.Value.MarkOnto(&d.budget, d.scope(), a.Key)
	switch {
	case err != nil:
		return err
	case !adds:
		return d.write(a.Key, value)
	}
	size := f.size
	if f.extend(a.Key, value); contextSize(d.Frames) > MaxContextBytes {
		return contextFull(a.Key) // which set undoes
	}
	w := d.written[a.Key]
	if w.size += max(f.size-size, expr.Size(value.Value)+value.Mask.Size()); !w.whole {
		w.tails = append(w.tails, value)
	}
	d.pend(a.Key, w)
	return nil
}

// isLong reports whether a value is a list or text that is worth adding to, rather than storing anew.
func isLong(value any) bool {
	const shortList, shortText = 8, 256
	list, _ := value.([]any)
	text, _ := value.(string)
	return len(list) > shortList || len(text) > shortText
}

// write changes the innermost context. Only a key's last value before the next event is recorded.
func (d *decision) write(key string, value expr.Marked) error {
	if key == "" {
		return nil
	}
	f := d.top()
	before := f.get(key)
	size := f.put(key, value)
	if contextSize(d.Frames) > MaxContextBytes {
		f.put(key, before)
		return contextFull(key)
	}
	d.pend(key, pendingWrite{whole: true, size: size})
	return nil
}

func (d *decision) pend(key string, w pendingWrite) {
	if d.written == nil {
		d.written = map[string]pendingWrite{}
	}
	d.bytes += w.size - d.written[key].size
	d.written[key] = w
}

func contextFull(key string) *Failure {
	return failf(codeLimit, "storing %s would take the run's context past its limit of %d KiB", key, MaxContextBytes>>10)
}

// flush records the writes since the last event.
func (d *decision) flush() {
	if len(d.written) == 0 {
		return
	}
	var w Writes
	for key, pending := range d.written {
		into, value := &w.Set, d.top().get(key)
		if !pending.whole {
			into, value = &w.Append, joined(pending.tails)
		}
		if *into == nil {
			*into = make(map[string]any, len(d.written))
		}
		(*into)[key] = value.Value
		w.Secrets.set(key, value.Mask)
	}
	clear(d.written)
	if n := len(d.events); n > 0 {
		if rule, ok := d.events[n-1].(*RuleEvaluated); ok {
			rule.Writes = w
			return
		}
	}
	d.events = append(d.events, &RuleWrote{d.place(), w})
	d.bytes += eventBytes
}

// joined puts texts, or lists, end to end.
func joined(parts []expr.Marked) expr.Marked {
	var text strings.Builder
	list := []any{}
	for _, part := range parts {
		if items, isList := part.Value.([]any); isList {
			list = append(list, items...)
		} else {
			text.WriteString(part.Value.(string))
		}
	}
	if _, isText := parts[0].Value.(string); isText {
		return expr.Marked{Value: text.String(), Mask: expr.JoinedMask(parts...)}
	}
	return expr.Marked{Value: list, Mask: expr.JoinedMask(parts...)}
}
