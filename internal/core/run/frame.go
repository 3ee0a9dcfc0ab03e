package run

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/fermata/fermata/internal/core/expr"
)

// A Frame is one rule set being run.
type Frame struct {
	Ruleset string         `json:"ruleset"`
	Context map[string]any `json:"context"`
	Secrets Secrets        `json:"secrets,omitempty"`
	Cursor
	// Findings include those of the rule sets that it has called. Decision is that of its latest gate.
	Findings []Finding `json:"findings,omitempty"`
	Decision string    `json:"decision,omitempty"`

	// size is that of Context and Secrets, as JSON.
	size int
	// room holds, for a key that is being added to, its list with spare capacity or its text's builder.
	// Only this frame adds to those, and what Context holds of them never changes.
	room map[string]any
}

// A Cursor is a frame's place in its rule set.
type Cursor struct {
	Rule int `json:"rule,omitempty"`
	// At is the path of the current action, or empty before the rule's condition.
	At string `json:"at,omitempty"`
	// After is true once that action is done.
	After bool `json:"after,omitempty"`
	// Spent is the active time since the last pause, in nanoseconds.
	Spent time.Duration `json:"spent,omitempty"`
	// Locals belong to the enclosing actions, by their paths.
	Locals map[string]Local `json:"locals,omitempty"`
}

// A Local is a loop's progress, or the error that an on_error is handling.
type Local struct {
	// Items and their Mask are recorded only by the first position inside their loop.
	Items []any      `json:"items,omitempty"`
	Mask  *expr.Mask `json:"mask,omitempty"`
	Index int        `json:"index,omitempty"`
	Error *Failure   `json:"error,omitempty"`

	unrecorded bool
}

func newFrame(ruleset string, context map[string]any, secrets Secrets) *Frame {
	f := &Frame{Ruleset: ruleset, Context: make(map[string]any, len(context))}
	for key, value := range context {
		f.put(key, expr.Marked{Value: value, Mask: secrets[key]})
	}
	return f
}

func (f *Frame) get(key string) expr.Marked {
	return expr.Marked{Value: f.Context[key], Mask: f.Secrets[key]}
}

// put stores no nulls: a key that is not set reads as one. It returns the entry's size.
func (f *Frame) put(key string, v expr.Marked) (size int) {
	if !v.Secret() {
		v.Mask = nil
	}
	size = entrySize(key, v)
	f.size += size - entrySize(key, f.get(key))
	f.Secrets.set(key, v.Mask)
	if delete(f.room, key); v.Value == nil {
		delete(f.Context, key)
	} else {
		f.Context[key] = v.Value
	}
	return size
}

// extend adds to the end of a list or text that is not empty, in a time that follows the addition.
func (f *Frame) extend(key string, tail expr.Marked) {
	head := f.get(key)
	if m := expr.JoinedMask(head, tail); m != head.Mask {
		f.size += maskSize(key, m) - maskSize(key, head.Mask)
		f.Secrets.set(key, m)
	}
	if f.room == nil {
		f.room = map[string]any{}
	}
	f.size += expr.Size(tail.Value) - len("[]")
	if items, isList := tail.Value.([]any); isList {
		list, owned := f.room[key].([]any)
		if !owned {
			list = slices.Clip(head.Value.([]any))
		}
		list = append(list, items...)
		f.room[key], f.Context[key], f.size = list, slices.Clip(list), f.size+min(len(items), len(","))
		return
	}
	text, owned := f.room[key].(*strings.Builder)
	if !owned {
		text = new(strings.Builder)
		text.WriteString(head.Value.(string))
	}
	text.WriteString(tail.Value.(string))
	f.room[key], f.Context[key] = text, text.String()
}

func entrySize(key string, v expr.Marked) int {
	if v.Value == nil {
		return 0
	}
	return len(key) + len(`"":,`) + expr.Size(v.Value) + maskSize(key, v.Mask)
}

func maskSize(key string, m *expr.Mask) int {
	if m == nil {
		return 0
	}
	return len(key) + len(`"":,`) + m.Size()
}

func (f *Frame) clone() *Frame {
	clone := *f
	clone.Context, clone.Secrets, clone.Locals = maps.Clone(f.Context), maps.Clone(f.Secrets), maps.Clone(f.Locals)
	clone.Findings, clone.room = slices.Clone(f.Findings), nil
	return &clone
}

func cloneFrames(frames []*Frame) []*Frame {
	clones := make([]*Frame, len(frames))
	for i, f := range frames {
		clones[i] = f.clone()
	}
	return clones
}

func (f *Frame) setLocal(path string, l Local) {
	if f.Locals == nil {
		f.Locals = map[string]Local{}
	}
	f.Locals[path] = l
}

func (f *Frame) moveTo(path string) { f.At, f.After = path, false }

func contextSize(frames []*Frame) (size int) {
	for _, f := range frames {
		size += f.size
	}
	return size
}

// fits reports whether the innermost frame has room for a value under key.
func fits(frames []*Frame, key string, value expr.Marked) bool {
	return contextSize(frames)+entrySize(key, value)-entrySize(key, frames[len(frames)-1].get(key)) <= MaxContextBytes
}

// A Position is where a run stopped. It is recorded only when the run does stop.
type Position struct {
	Frames  []Cursor `json:"frames"`
	Actions int      `json:"actions,omitempty"`
}

func (s *State) position() *Position {
	p := &Position{Frames: make([]Cursor, len(s.Frames)), Actions: s.Actions}
	for i, f := range s.Frames {
		p.Frames[i] = f.Cursor
		p.Frames[i].Locals = nil
		for path, l := range f.Locals {
			if p.Frames[i].Locals == nil {
				p.Frames[i].Locals = make(map[string]Local, len(f.Locals))
			}
			if !l.unrecorded {
				l.Items, l.Mask = nil, nil
			}
			p.Frames[i].Locals[path] = l
		}
	}
	return p
}

func (p *Position) apply(s *State) {
	s.Actions = p.Actions
	for i, f := range s.Frames {
		before := f.Locals
		f.Cursor = p.Frames[i]
		f.Locals = nil
		for path, l := range p.Frames[i].Locals {
			if l.Items == nil && l.Error == nil {
				l.Items, l.Mask = before[path].Items, before[path].Mask
			}
			l.unrecorded = false
			f.setLocal(path, l)
		}
	}
}
