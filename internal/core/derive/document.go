package derive

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/fermata/fermata/internal/core/suggest"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

const (
	// maxFile is the size of the largest rule set.
	maxFile = 512 << 10
	// maxWork bounds the bytes of conditions built, with visitCost for each schema looked at.
	maxWork, visitCost = 16 << 20, 200
	maxReferences      = 32
)

// The drafts, in order. OpenAPI 3.0 reads as draft 7 with nullable, and 3.1 as 2020-12.
const draft7, draft2019, draft2020 = 7, 2019, 2020

// A schemaFile is the file that holds a schema.
type schemaFile struct {
	root     schema
	draft    int
	nullable bool
	// order ranks pointers as the file does.
	order map[string]int
	work  int
}

func readDocument(file ruleset.File) (*schemaFile, error) {
	values, err := ruleset.ParseValues(file)
	if err != nil {
		return nil, err
	}
	d := &schemaFile{root: schema{value: values}, draft: draft2020, order: map[string]int{}}
	switch dialect := d.root.text("$schema"); {
	case d.root.has("swagger"):
		return nil, fault.New(fault.Malformed, "this is OpenAPI 2; convert it to 3.0 or 3.1")
	case strings.HasPrefix(d.root.text("openapi"), "3.0"):
		d.draft, d.nullable = draft7, true
	case strings.Contains(dialect, "/draft-07/"):
		d.draft = draft7
	case strings.Contains(dialect, "/2019-09/"):
		d.draft = draft2019
	case dialect != "" && !strings.Contains(dialect, "/2020-12/"):
		return nil, fault.New(fault.Malformed, "$schema names a dialect other than draft 7, 2019-09 and 2020-12")
	}
	var tree yaml.Node
	if yaml.Unmarshal(file.Content, &tree) == nil { // the rare JSON that is no YAML gets sorted fields
		d.rank(tree.Content[0], "")
	}
	return d, nil
}

func (d *schemaFile) rank(n *yaml.Node, pointer string) {
	d.order[pointer] = len(d.order)
	for i, child := range n.Content {
		switch {
		case d.spend(len(pointer) / 8):
		case n.Kind == yaml.SequenceNode:
			d.rank(child, pointer+"/"+strconv.Itoa(i))
		case i%2 == 1:
			d.rank(child, pointer+"/"+escapeToken.Replace(n.Content[i-1].Value))
		}
	}
}

// keys lists a map's keys in the order of the file.
func (d *schemaFile) keys(s schema) []string {
	keys := slices.Sorted(maps.Keys(s.object()))
	rank := make(map[string]int, len(keys))
	for _, key := range keys {
		pointer := s.at(key).pointer
		if d.spend(len(pointer)) {
			return nil
		}
		rank[key] = d.order[pointer]
	}
	slices.SortStableFunc(keys, func(a, b string) int { return cmp.Compare(rank[a], rank[b]) })
	return keys
}

// spend reports whether the work has passed its limit, after which results are void.
func (d *schemaFile) spend(cost int) bool {
	d.work += cost
	return d.exhausted()
}

func (d *schemaFile) exhausted() bool { return d.work > maxWork }

// choose finds the schema to derive from, and its name if it is a component.
func (d *schemaFile) choose(component string) (schema, string, error) {
	if component == "" && !d.root.has("openapi") {
		return d.root, "", nil
	}
	var names []string
	found := map[string]schema{}
	for _, group := range []schema{d.root.at("components").at("schemas"), d.root.at("$defs"), d.root.at("definitions")} {
		for _, name := range d.keys(group) {
			names, found[name] = append(names, name), group.at(name)
		}
	}
	if component == "" && len(names) == 1 {
		component = names[0]
	}
	if s, ok := found[component]; ok {
		return s, component, nil
	}
	list := cmp.Or(strings.Join(names[:min(len(names), 50)], ", "), "none")
	if component == "" {
		return schema{}, "", fault.New(fault.Malformed, "name a component; the document has %s", list)
	}
	return schema{}, "", fault.New(fault.NotFound, "there is no component %q%s",
		component, cmp.Or(suggest.Hint(component, names), "; the document has "+list))
}
