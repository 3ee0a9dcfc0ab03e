package expr

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// Hidden is what readers see in place of a secret.
const Hidden = "********"

// A Mask says which parts of a value are secret. A nil Mask hides nothing, and no Mask hides a null.
// One that does not fit the value's shape hides all of it. A Mask never changes, and its JSON is stored.
type Mask struct {
	// Text, if set, is shown in place of the whole value.
	Text string `json:"text,omitempty"`
	// Members are those of a map, and Names what is shown in place of their names.
	Members map[string]*Mask  `json:"members,omitempty"`
	Names   map[string]string `json:"names,omitempty"`
	// Rows covers every item of a list, and Items each by its index.
	Rows  *Mask   `json:"rows,omitempty"`
	Items []*Mask `json:"items,omitempty"`
}

// Whole hides all of a value.
var Whole = &Mask{Text: Hidden}

// A Marked is a value with its mask.
type Marked struct {
	Value any
	Mask  *Mask
}

// Shown is the value as readers see it.
func (v Marked) Shown() any { return v.Mask.Hide(v.Value) }

// Secret reports whether any part of the value is hidden.
func (v Marked) Secret() bool { return v.Mask.hides(v.Value) }

// Member is a member of a map.
func (v Marked) Member(name string) Marked {
	members, _ := v.Value.(map[string]any)
	return Marked{members[name], v.Mask.member(name)}
}

// Item is an item of a list.
func (v Marked) Item(i int) Marked { return Marked{v.Value.([]any)[i], v.Mask.item(i)} }

func (m *Mask) fitsMap() bool  { return m.Text == "" && m.Rows == nil && m.Items == nil }
func (m *Mask) fitsList() bool { return m.Text == "" && m.Members == nil && m.Names == nil }

func (m *Mask) member(name string) *Mask {
	switch {
	case m == nil:
		return nil
	case m.fitsMap():
		return m.Members[name]
	}
	return Whole
}

func (m *Mask) item(i int) *Mask {
	switch {
	case m == nil:
		return nil
	case !m.fitsList():
		return Whole
	case i < len(m.Items):
		return m.Rows.With(m.Items[i])
	}
	return m.Rows
}

// covers reports whether m hides v as a whole, rather than parts of it.
func (m *Mask) covers(v any) bool {
	if m == nil {
		return false
	}
	switch unwrap(v).(type) {
	case nil:
		return false
	case map[string]any:
		return !m.fitsMap()
	case []any:
		return !m.fitsList()
	}
	return true
}

func (m *Mask) hides(v any) (found bool) {
	m.Visit(v, func(Marked) bool {
		found = true
		return false
	})
	return found
}

// Visit calls yield with each part of v that is hidden as a whole, and each hidden name, until it returns false.
func (m *Mask) Visit(v any, yield func(Marked) bool) (more bool) {
	if v = unwrap(v); m == nil {
		return true
	}
	if m.covers(v) {
		return yield(Marked{v, m})
	}
	switch x := v.(type) {
	case []any:
		for i, item := range x {
			if !m.item(i).Visit(item, yield) {
				return false
			}
		}
	case map[string]any:
		for name, member := range m.Members {
			if !member.Visit(x[name], yield) {
				return false
			}
		}
		for name, shown := range m.Names {
			if !yield(Marked{name, &Mask{Text: shown}}) {
				return false
			}
		}
	}
	return true
}

// Hide returns v as readers see it. It leaves v as it is.
func (m *Mask) Hide(v any) any {
	switch {
	case m == nil || v == nil:
		return v
	case m.Text != "":
		return m.Text
	case m.covers(v):
		return Hidden
	}
	if list, ok := v.([]any); ok {
		shown := make([]any, len(list))
		for i, item := range list {
			shown[i] = m.item(i).Hide(item)
		}
		return shown
	}
	shown := maps.Clone(v.(map[string]any))
	for name, member := range m.Members {
		if value, ok := shown[name]; ok {
			shown[name] = member.Hide(value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(m.Names)) {
		if value, ok := shown[name]; ok {
			delete(shown, name)
			shown[m.Names[name]] = value
		}
	}
	return shown
}

// With returns the mask that hides what either does.
func (m *Mask) With(other *Mask) *Mask {
	switch {
	case m == nil:
		return other
	case other == nil || other == m:
		return m
	case m.Text != "" || other.Text != "":
		return Whole
	}
	both := MapMask(m.Members)
	for name, member := range other.Members {
		both = both.withMember(name, member)
	}
	both = both.orEmpty()
	if len(m.Names)+len(other.Names) > 0 {
		both.Names = map[string]string{}
		maps.Copy(both.Names, m.Names)
		maps.Copy(both.Names, other.Names)
	}
	both.Rows, both.Items = m.Rows.With(other.Rows), slices.Clone(m.Items)
	for i, item := range other.Items {
		if i == len(both.Items) {
			both.Items = append(both.Items, nil)
		}
		both.Items[i] = both.Items[i].With(item)
	}
	return both
}

func (m *Mask) orEmpty() *Mask {
	if m == nil {
		return &Mask{}
	}
	return m
}

// withMember and withName add to a mask that is still being built.
func (m *Mask) withMember(name string, member *Mask) *Mask {
	if member == nil {
		return m
	}
	if m = m.orEmpty(); m.Members == nil {
		m.Members = map[string]*Mask{}
	}
	m.Members[name] = m.Members[name].With(member)
	return m
}

func (m *Mask) withName(name, shown string) *Mask {
	if m = m.orEmpty(); m.Names == nil {
		m.Names = map[string]string{}
	}
	m.Names[name] = shown
	return m
}

// MapMask is the mask of a map whose members have the given masks.
func MapMask(members map[string]*Mask) (m *Mask) {
	for name, member := range members {
		m = m.withMember(name, member)
	}
	return m
}

// RowsMask is the mask of a list whose items all have the given mask.
func RowsMask(row *Mask) *Mask {
	if row == nil {
		return nil
	}
	return &Mask{Rows: row}
}

// ListMask is the mask of a list whose items have the given masks.
func ListMask(items []*Mask) *Mask {
	switch {
	case len(items) == 0:
		return nil
	case slices.ContainsFunc(items, func(m *Mask) bool { return !sameMask(m, items[0]) }):
		return &Mask{Items: items}
	}
	return RowsMask(items[0])
}

func sameMask(a, b *Mask) bool { return a == b || a != nil && b != nil && reflect.DeepEqual(a, b) }

// JoinedMask is the mask of texts, or of lists, that are put end to end.
func JoinedMask(parts ...Marked) *Mask {
	if !slices.ContainsFunc(parts, func(part Marked) bool { return part.Mask != nil }) {
		return nil
	}
	if _, isText := parts[0].Value.(string); isText {
		var shown strings.Builder
		for _, part := range parts {
			shown.WriteString(Text(part.Shown()))
		}
		return &Mask{Text: shown.String()}
	}
	if slices.ContainsFunc(parts, func(part Marked) bool { return part.Mask.covers(part.Value) }) {
		return Whole
	}
	parts = slices.DeleteFunc(slices.Clone(parts), func(part Marked) bool { return len(part.Value.([]any)) == 0 })
	irregular := func(part Marked) bool {
		return part.Mask != nil && part.Mask.Items != nil || !sameMask(part.Mask, parts[0].Mask)
	}
	if len(parts) > 0 && !slices.ContainsFunc(parts, irregular) { // so that a list of like rows grows in proportion
		return parts[0].Mask
	}
	var items []*Mask
	for _, part := range parts {
		for i := range part.Value.([]any) {
			items = append(items, part.Mask.item(i))
		}
	}
	return ListMask(items)
}

// MaskTexts is the mask of v that shows each text, number and name in it as hide gives it.
func MaskTexts(v any, hide func(string) string) (m *Mask) {
	const maxShownBytes = 16 << 10 // a mask is stored beside its value
	switch x := v.(type) {
	case string:
		switch shown := hide(x); {
		case shown == x:
		case len(shown) > maxShownBytes:
			return Whole
		default:
			return &Mask{Text: shown}
		}
	case json.Number:
		if hide(string(x)) == Hidden {
			return Whole
		}
	case []any:
		items := make([]*Mask, len(x))
		for i, item := range x {
			items[i] = MaskTexts(item, hide)
		}
		return ListMask(items)
	case map[string]any:
		for name, member := range x {
			m = m.withMember(name, MaskTexts(member, hide))
			if shown := hide(name); shown != name {
				m = m.withName(name, shown)
			}
		}
	}
	return m
}

// Size is the length in bytes of the mask's JSON. It never underestimates.
func (m *Mask) Size() int {
	if m == nil {
		return 0
	}
	data, _ := json.Marshal(m) // it has only text
	return len(data)
}
