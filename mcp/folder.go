package mcp

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/core/dryrun"
	"github.com/fermata/fermata/internal/core/suggest"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

const folderInstructions = `These tools help you write the Fermata rule sets in one folder. They change nothing: edit the files yourself.

Read the topic language with read_docs first. After each edit call check_ruleset, which without arguments checks the whole folder; ` +
	`a files entry with only a path is read from it. Try a rule set with evaluate_ruleset.`

// dryRunTime bounds the dry runs of one call, whatever timeout a rule set gives itself.
const dryRunTime = 30 * time.Second

// ServeFolder serves the read-only authoring and scanning tools on the rule sets in root, until
// in or ctx ends. It reads nothing outside root and performs none of the effects.
func ServeFolder(ctx context.Context, root *os.Root, effects []ruleset.EffectSpec, version string, in io.Reader, out io.Writer) error {
	s := &server{library: folder{ruleset.Loader{FS: rulesetFS{root}, Effects: effects}}, logger: slog.Default()}
	s.ctx, s.stop = context.WithCancel(ctx)
	defer s.stop()
	author := folderAuthor()
	s.open(author, version, folderInstructions+scanInstructions(author))
	s.catalog.tools.update(s.builtInTools(), s.sdk.RemoveTools)
	s.catalog.templates.update(s.templates(), s.sdk.RemoveResourceTemplates)
	if err := s.sdk.Run(ctx, &stdioTransport{in: in, out: out}); ctx.Err() == nil {
		return err
	}
	return nil
}

// folderAuthor is the principal of whoever a folder is served to.
func folderAuthor() access.Principal {
	tools := []string{"authoring", "scan"}
	for _, t := range builtIn {
		if t.needsServer {
			tools = append(tools, "-"+t.name)
		}
	}
	return access.Principal{
		Actor: access.Actor{Kind: access.KindAgent},
		Grant: access.Grant{AllRulesets: true, Tools: access.Selector(strings.Join(tools, ","))},
	}
}

// A folder is a library that is read anew for each call, so it follows edits.
type folder struct{ loader ruleset.Loader }

// list names the rule-set files directly in dir.
func (f folder) list(dir string) (files []ruleset.File, _ error) {
	paths, err := f.loader.List(dir)
	if err != nil {
		return nil, fault.New(fault.NotFound, "the folder cannot be read: %v", err)
	}
	for _, path := range paths {
		files = append(files, ruleset.File{Path: path})
	}
	return files, nil
}

// A rulesetFS opens only the rule sets and tables below its root.
type rulesetFS struct{ root *os.Root }

func (r rulesetFS) ReadDir(name string) ([]fs.DirEntry, error) { return fs.ReadDir(r.root.FS(), name) }

func (r rulesetFS) Stat(name string) (fs.FileInfo, error) { return r.root.Stat(name) }

func (r rulesetFS) Open(name string) (fs.File, error) {
	info, err := r.root.Stat(name)
	if err != nil {
		return nil, err
	}
	if f := (ruleset.File{Path: name}); !info.Mode().IsRegular() || !f.IsSource() && !f.IsSheet() {
		return nil, errors.New("it is neither a .yaml, .yml or .json file, nor the CSV file of a table")
	}
	return r.root.Open(name)
}

// validSets returns the rule sets in dir that parse, by name.
func (f folder) validSets(dir string) (map[string]*ruleset.RuleSet, error) {
	files, err := f.list(dir)
	sets, _ := f.loader.Parse(files)
	return byName(sets), err
}

func byName(sets []*ruleset.RuleSet) map[string]*ruleset.RuleSet {
	named := map[string]*ruleset.RuleSet{}
	for _, rs := range sets {
		named[rs.Name] = rs
	}
	return named
}

// link checks files, whose calls may go to each other, to their neighbours and to the top of the folder.
func (f folder) link(files []ruleset.File) (sets []*ruleset.RuleSet, all map[string]*ruleset.RuleSet, problems ruleset.Problems) {
	if sets, problems = f.loader.Parse(files); problems.Failed() {
		return nil, nil, problems
	}
	dirs := []string{"."}
	for _, file := range files {
		if dir := path.Dir(filepath.ToSlash(file.Path)); !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	all = map[string]*ruleset.RuleSet{}
	for _, dir := range dirs {
		neighbours, _ := f.validSets(dir) // a draft's folder need not exist
		maps.Copy(all, neighbours)
	}
	maps.Copy(all, byName(sets))
	return sets, all, append(problems, linkDeeply(sets, all)...)
}

func find(all map[string]*ruleset.RuleSet, name string) (*ruleset.RuleSet, error) {
	if rs := all[name]; rs != nil {
		return rs, nil
	}
	return nil, fault.New(fault.NotFound, "the folder has no sound rule set %.64q%s",
		name, suggest.Hint(name, slices.Sorted(maps.Keys(all)))).
		WithHint("check_ruleset, without arguments, reports the files that have mistakes.")
}

func (f folder) Rulesets(_ context.Context, _ access.Principal, query string) (found []catalog.RulesetInfo, _ error) {
	all, err := f.validSets(".")
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if info := catalog.DescribeRuleset(all[name]); info.Matches(query) {
			found = append(found, info)
		}
	}
	return found, err
}

func (f folder) Ruleset(_ context.Context, _ access.Principal, name string) (info catalog.RulesetInfo, _ error) {
	all, err := f.validSets(".")
	if err != nil {
		return info, err
	}
	rs, err := find(all, name)
	if err != nil {
		return info, err
	}
	info = catalog.DescribeRuleset(rs)
	info.Source = string(rs.Source)
	return info, nil
}

func (f folder) ListActions(context.Context, access.Principal) ([]ruleset.ActionDoc, error) {
	return ruleset.Actions(f.loader.Effects), nil
}

func (f folder) Check(
	ctx context.Context, _ access.Principal, files ...ruleset.File,
) (_ ruleset.Problems, tests []dryrun.TestResult, err error) {
	if len(files) == 0 {
		if files, err = f.list("."); len(files) == 0 {
			return nil, nil, cmp.Or(err,
				error(fault.New(fault.NotFound, "the folder has no .yaml, .yml or .json file").WithHint("Give content or files.")))
		}
	}
	sets, all, problems := f.link(files)
	if problems.Failed() {
		return problems, nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, dryRunTime)
	defer cancel()
	for _, rs := range sets {
		tests = append(tests, dryrun.Test(ctx, rs, all)...)
	}
	return problems, tests, nil
}

func (f folder) Evaluate(
	ctx context.Context, _ access.Principal, name string, draft []ruleset.File, scenario dryrun.Scenario,
) (dryrun.Outcome, error) {
	sets, all, problems := f.link(draft)
	if problems.Failed() {
		return dryrun.Outcome{}, problems
	}
	if name == "" && len(sets) > 0 {
		name = sets[0].Name
	}
	rs, err := find(all, name)
	if err != nil {
		return dryrun.Outcome{}, err
	}
	if problems := linkDeeply([]*ruleset.RuleSet{rs}, all); problems.Failed() {
		return dryrun.Outcome{}, problems
	}
	ctx, cancel := context.WithTimeout(ctx, dryRunTime)
	defer cancel()
	return dryrun.Evaluate(ctx, rs, all, scenario)
}

// linkDeeply also checks the calls of what sets call, since nobody has published those.
func linkDeeply(sets []*ruleset.RuleSet, all map[string]*ruleset.RuleSet) ruleset.Problems {
	reached := slices.Clone(sets)
	for i := 0; i < len(reached); i++ { // the list grows
		for _, name := range reached[i].Calls {
			if callee := all[name]; callee != nil && !slices.Contains(reached, callee) {
				reached = append(reached, callee)
			}
		}
	}
	return ruleset.Link(reached, all)
}
