package ruleset

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fermata/fermata/internal/core/document"
)

// A Loader reads and parses rule sets, for the command line, for a served folder and for publishing alike.
type Loader struct {
	// FS holds the files. Without it, there are only those that are given with their content.
	FS      fs.FS
	Effects []EffectSpec
}

// List names the .yaml, .yml and .json files directly in dir whose names do not start with a dot.
func (l Loader) List(dir string) (paths []string, _ error) {
	entries, err := fs.ReadDir(l.FS, dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if !(File{Path: path}).IsSource() {
			continue
		}
		// Stat follows links, which is how Kubernetes mounts a folder. Reading reports a broken one.
		if info, err := fs.Stat(l.FS, path); err != nil || info.Mode().IsRegular() {
			paths = append(paths, path)
		}
	}
	return paths, err
}

// Parse compiles the rule sets among files, and leaves out those that have errors.
// It first reads, from FS, the files that have no content and the CSV files that tables name.
func (l Loader) Parse(files []File) (sets []*RuleSet, problems Problems) {
	if l.FS != nil {
		files, problems = l.fill(files)
	}
	for _, f := range Bundle(files) {
		set, found := Parse(f, l.Effects)
		if problems = append(problems, found...); set != nil {
			sets = append(sets, set)
		}
	}
	return sets, problems
}

func (l Loader) fill(files []File) (filled []File, problems Problems) {
	var sheets []File // they come last, so that one that was given is found first
	for _, f := range files {
		if f.Content == nil {
			read, err := l.read(f.Path)
			if err != nil {
				cause := cmp.Or(errors.Unwrap(err), err) // the problem already names the path
				problems = append(problems, Problem{File: f.Path, Message: "cannot be read from the folder: " + cause.Error()})
				continue
			}
			f = read
		}
		if filled = append(filled, f); !f.IsSheet() {
			sheets = append(sheets, l.sheetsOf(f)...)
		}
	}
	return append(filled, sheets...), problems
}

// read takes, of a file past the size limit, just enough for [Parse] to refuse it.
func (l Loader) read(path string) (File, error) {
	f, err := l.FS.Open(path)
	if err != nil {
		return File{}, err
	}
	defer f.Close()
	content, err := io.ReadAll(io.LimitReader(f, document.MaxSize+1))
	return File{Path: path, Content: content}, err
}

// sheetsOf leaves out a file that cannot be read, which is reported at the table that names it.
func (l Loader) sheetsOf(f File) (sheets []File) {
	for _, path := range f.SheetPaths() {
		if sheet, err := l.read(path); err == nil {
			sheets = append(sheets, sheet)
		}
	}
	return sheets
}

// diskFS takes any of the system's paths, where [os.DirFS] takes only those below one folder.
type diskFS struct{}

func (diskFS) Open(name string) (fs.File, error)     { return os.Open(name) }
func (diskFS) Stat(name string) (fs.FileInfo, error) { return os.Stat(name) }

// ReadFiles reads files and, from folders, the .yaml, .yml and .json files directly in them whose
// names do not start with a dot. It adds the CSV files that they name.
// A file named twice is read once. Of a file past the size limit it reads just enough for [Parse]
// to refuse it.
func ReadFiles(paths ...string) ([]File, error) {
	var files []File
	disk := Loader{FS: diskFS{}}
	seen := map[string]bool{}
	for _, given := range paths {
		found := []string{given}
		info, err := os.Stat(given)
		if err == nil && info.IsDir() {
			found, err = disk.List(given)
		}
		if err != nil {
			return nil, err
		}
		for _, path := range found {
			if seen[absolute(path)] {
				continue
			}
			seen[absolute(path)] = true
			f, err := disk.read(path)
			if err != nil {
				return nil, err
			}
			files = append(files, f)
			for _, sheet := range disk.sheetsOf(f) {
				if !seen[absolute(sheet.Path)] {
					files, seen[absolute(sheet.Path)] = append(files, sheet), true
				}
			}
		}
	}
	return files, nil
}

// absolute is for comparing paths. Without a working directory, relative ones compare as they are.
func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

// Load checks files and folders without a server. A called rule set that is not among them is
// looked for in its caller's folder; other files there are not judged. Named holds the rule sets
// in paths, and all holds their callees too, by name. Both leave out files that do not parse.
func Load(paths []string, effects []EffectSpec) (named []*RuleSet, all map[string]*RuleSet, problems Problems) {
	l := loading{Loader: Loader{diskFS{}, effects}, folders: map[string][]parsedFile{}, taken: map[string]bool{}}
	for _, path := range paths {
		l.addPath(path)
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

// A loading is one call of [Load].
type loading struct {
	Loader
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

func (l *loading) addPath(path string) {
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
func (l *loading) parse(f File) parsedFile {
	set, problems := parse(f, l.Effects, false)
	if set.Version == "" {
		set.Name, set.namedAt = strings.TrimSuffix(filepath.Base(f.Path), filepath.Ext(f.Path)), document.Start
	}
	return parsedFile{set, problems}
}

func (l *loading) add(f parsedFile) {
	if path := absolute(f.set.File); !l.taken[path] {
		l.taken[path] = true
		l.sets, l.problems = append(l.sets, f.set), append(l.problems, f.problems...)
	}
}

func (l *loading) addCallee(folder, name string) {
	for _, f := range l.neighbours(folder) {
		isCopy := func(set *RuleSet) bool { return !set.broken && set.Version == f.set.Version }
		if f.set.Name == name && !slices.ContainsFunc(l.sets, isCopy) {
			l.add(f)
		}
	}
}

// neighbours leaves out what cannot be read: a callee among that is reported as unknown.
func (l *loading) neighbours(folder string) []parsedFile {
	files, done := l.folders[folder]
	if done {
		return files
	}
	paths, _ := l.List(folder)
	for _, path := range paths {
		if found, err := ReadFiles(path); err == nil {
			files = append(files, l.parse(Bundle(found)[0]))
			l.nearby = append(l.nearby, files[len(files)-1].set.Name)
		}
	}
	l.folders[folder] = files
	return files
}
