package ruleset

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
)

// Load checks files and folders without a server. A called rule set that is not among them is
// looked for in its caller's folder; other files there are not judged. Named holds the rule sets
// in paths, and all holds their callees too, by name. Both leave out files that do not parse.
func Load(paths []string, effects []EffectSpec) (named []*RuleSet, all map[string]*RuleSet, problems Problems) {
	l := loader{effects: effects, folders: map[string][]parsedFile{}, taken: map[string]bool{}}
	for _, path := range paths {
		l.read(path)
	}
	if len(paths) > 0 && len(l.sets)+len(l.problems) == 0 {
		l.problems = Problems{{File: paths[0], Message: "this is a table's file; name the rule set that reads it"}}
	}
	given := slices.Clone(l.sets)
	for i := 0; i < len(l.sets); i++ { //nolint:intrange // addCallee makes the list longer
		for _, name := range l.sets[i].Calls {
			if !slices.ContainsFunc(given, func(set *RuleSet) bool { return set.Name == name }) {
				l.addCallee(filepath.Dir(l.sets[i].File), name)
			}
		}
	}
	problems = slices.Concat(l.problems, link(l.sets, nil, l.nearby))
	slices.SortStableFunc(problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	all = map[string]*RuleSet{}
	for _, set := range slices.Backward(l.sets) {
		if !set.broken {
			all[set.Name] = set
		}
	}
	return slices.DeleteFunc(given, func(set *RuleSet) bool { return set.broken }), all, problems
}

type loader struct {
	effects  []EffectSpec
	sets     []*RuleSet
	problems Problems
	taken    map[string]bool // the files of sets
	folders  map[string][]parsedFile
	nearby   []string
}

type parsedFile struct {
	set      *RuleSet
	problems Problems
}

func (l *loader) read(path string) {
	files, err := ReadFiles(path)
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		path, err = pathError.Path, pathError.Err
	}
	if err == nil && len(files) == 0 {
		err = errors.New("the folder has no .yaml, .yml or .json file")
	}
	if err != nil {
		l.problems = append(l.problems, Problem{File: path, Message: err.Error()})
	}
	for _, f := range Bundle(files) {
		l.add(l.parse(f))
	}
}

// parse takes a file that cannot be read at all for the rule set that it is named after, so that
// its callers are not blamed.
func (l *loader) parse(f File) parsedFile {
	set, problems := parse(f, l.effects, false)
	if set.Version == "" {
		set.Name, set.namedAt = strings.TrimSuffix(filepath.Base(f.Path), filepath.Ext(f.Path)), fileStart
	}
	return parsedFile{set, problems}
}

func (l *loader) add(f parsedFile) {
	if path := absolute(f.set.File); !l.taken[path] {
		l.taken[path] = true
		l.sets, l.problems = append(l.sets, f.set), append(l.problems, f.problems...)
	}
}

func (l *loader) addCallee(folder, name string) {
	for _, f := range l.neighbours(folder) {
		isCopy := func(set *RuleSet) bool { return !set.broken && set.Version == f.set.Version }
		if f.set.Name == name && !slices.ContainsFunc(l.sets, isCopy) {
			l.add(f)
		}
	}
}

// neighbours leaves out what cannot be read: a callee among that is reported as unknown.
func (l *loader) neighbours(folder string) []parsedFile {
	files, done := l.folders[folder]
	if done {
		return files
	}
	paths, _ := listFiles(folder)
	for _, path := range paths {
		if found, err := ReadFiles(path); err == nil {
			files = append(files, l.parse(Bundle(found)[0]))
			l.nearby = append(l.nearby, files[len(files)-1].set.Name)
		}
	}
	l.folders[folder] = files
	return files
}
