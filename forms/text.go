package forms

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/fermata/fermata/internal/core/expr"
)

// FromText reads the key=value pairs of a command line. A key is a path, and a whole list or object
// is JSON. Bad values and undeclared names are left for [Fields.Validate]; the [Errors] here are
// about JSON that cannot be read and paths that do not add up.
func (fs Fields) FromText(pairs map[string]string) (map[string]any, error) {
	inputs := make(map[string][]string, len(pairs))
	for path, text := range pairs {
		inputs[path] = []string{text}
	}
	root, strays := fs.sortInputs(inputs)
	var r reading
	values := r.textMembers(fs, "", root)
	if r.errors != nil {
		return nil, r.errors
	}
	maps.Copy(values, strays)
	return values, nil
}

func (r *reading) textMembers(fs Fields, path string, in *input) map[string]any {
	values := make(map[string]any, len(in.parts))
	for name, part := range in.parts {
		f := fs.Get(name)
		if f == nil {
			f = freeMember
		}
		values[name] = r.text(f, place{parent: path, name: name}, part)
	}
	return values
}

func (r *reading) text(f *Field, at place, in *input) any {
	switch {
	case len(in.parts) == 0:
		return r.wholeText(f, at, in.text())
	case len(in.texts) > 0:
		r.refuse(at, "is given both whole and in parts")
		return nil
	case f.Type != List:
		return r.textMembers(f.Fields, at.path(), in)
	}
	rows := make([]any, len(in.parts))
	for i := range rows {
		rowAt := place{parent: at.path(), name: strconv.Itoa(i)}
		row := in.parts[rowAt.name]
		if row == nil {
			r.refuse(rowAt, "is missing; number the rows from 0, with no gaps")
			break
		}
		rows[i] = r.text(f.item(), rowAt, row)
	}
	return rows
}

func (r *reading) wholeText(f *Field, at place, text string) any {
	switch f.Type {
	case List, Object:
		v, err := f.parse(text)
		if err != nil {
			r.refuse(at, err.Error())
		}
		return v
	case Number, Integer, Boolean:
		if v, err := f.parse(text); err == nil {
			return v
		}
	case File, Any:
		if v, err := expr.ParseJSON([]byte(text)); err == nil {
			return v
		}
	}
	return text
}

// An input is what a page or a command line gave for one path, and for the paths below it.
type input struct {
	texts []string
	parts map[string]*input
}

// text is the last one given, so that a checkbox overrides a hidden input before it.
func (in *input) text() string { return in.texts[len(in.texts)-1] }

// freeMember is the field of what stands inside a free-form object.
var freeMember = &Field{Type: String}

// sortInputs arranges inputs by path. Those that name no field are the strays.
func (fs Fields) sortInputs(inputs map[string][]string) (root *input, strays map[string]any) {
	root, strays = &input{}, map[string]any{}
	for path, texts := range inputs {
		if len(texts) == 0 {
			continue
		}
		if !fs.declare(path) {
			strays[path] = texts[len(texts)-1]
			continue
		}
		in := root
		for name := range strings.SplitSeq(path, ".") {
			if in.parts == nil {
				in.parts = map[string]*input{}
			}
			if in.parts[name] == nil {
				in.parts[name] = &input{}
			}
			in = in.parts[name]
		}
		in.texts = texts
	}
	return root, strays
}

// declare reports whether the path leads to a field, or into a free-form object.
func (fs Fields) declare(path string) bool {
	const deepest = 64
	if strings.Count(path, ".") >= deepest {
		return false
	}
	names := strings.Split(path, ".")
	f := fs.Get(names[0])
	for _, name := range names[1:] {
		switch {
		case f == nil:
			return false
		case f.Type == List && isRowNumber(name):
			f = f.item()
		case f.Type == Object && !f.hasMembers():
			return !slices.Contains(names, "")
		default:
			f = f.Fields.Get(name)
		}
	}
	return f != nil
}

func isRowNumber(name string) bool {
	const rowLimit = 100_000
	n := digits(name)
	return 0 <= n && n < rowLimit && strconv.Itoa(n) == name
}
