package server

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/ruleset"
)

// The folder is polled because notifications miss swapped symlinks and network mounts.
const rulesPollInterval = 250 * time.Millisecond

func (s *Server) watchRules(ctx context.Context) error {
	if s.config.Rules == "" {
		return nil
	}
	sheets := sheetsNamedIn(s.config.Rules)
	published := lookAt(s.config.Rules, sheets)
	if err := s.publishRules(ctx); err != nil {
		return fmt.Errorf("--rules: %w", err)
	}
	s.background(func(ctx context.Context) { s.followRules(ctx, sheets, published) })
	return nil
}

// followRules publishes a change once two looks in a row agree, so that a save
// that removes a file and writes it again does not disable its rule set.
func (s *Server) followRules(ctx context.Context, sheets []string, published folderState) {
	previous := published
	for tick := time.Tick(rulesPollInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		current := lookAt(s.config.Rules, sheets)
		if current.equal(previous) && !current.equal(published) {
			sheets = sheetsNamedIn(s.config.Rules)
			published = lookAt(s.config.Rules, sheets)
			if err := s.publishRules(ctx); err != nil && ctx.Err() == nil {
				s.logger.Error("the rules folder was not published; the last good versions keep serving", "error", err)
			}
		}
		previous = current
	}
}

func (s *Server) publishRules(ctx context.Context) error {
	files, err := ruleset.ReadFiles(s.config.Rules)
	if err != nil {
		return err
	}
	before, err := s.engine.Catalog.Rulesets(ctx, access.Operator(), "")
	if err != nil {
		return err
	}
	result, err := s.engine.Catalog.SyncFolder(ctx, files)
	if err != nil {
		return err
	}
	for _, set := range result.Rulesets {
		if set.Changed {
			s.logger.Info("published", "ruleset", set.Name, "version", set.Version[:len("sha256:")+12])
		}
	}
	s.logProblems(result.Warnings)
	return s.logSwitches(ctx, before)
}

// logProblems gives each error a line, and each file one for all its warnings.
func (s *Server) logProblems(problems ruleset.Problems) {
	warnings := map[string][]string{}
	for _, problem := range problems {
		switch {
		case !problem.Warning:
			s.logger.Error("a file was not published, and its rule set stays as it was", "problem", problem.String())
		case problem.Line > 1:
			warnings[problem.File] = append(warnings[problem.File], fmt.Sprintf("line %d: %s", problem.Line, problem.Message))
		default:
			warnings[problem.File] = append(warnings[problem.File], problem.Message)
		}
	}
	for _, file := range slices.Sorted(maps.Keys(warnings)) {
		s.logger.Warn("a rule set needs attention", "file", filepath.Base(file), "warnings", strings.Join(warnings[file], " | "))
	}
}

// logSwitches tells of the rule sets whose files have gone or come back.
func (s *Server) logSwitches(ctx context.Context, before []catalog.RulesetInfo) error {
	after, err := s.engine.Catalog.Rulesets(ctx, access.Operator(), "")
	for _, set := range after {
		switch i := slices.IndexFunc(before, func(old catalog.RulesetInfo) bool { return old.Name == set.Name }); {
		case i < 0 || before[i].Enabled == set.Enabled:
		case set.Enabled:
			s.logger.Info("enabled", "ruleset", set.Name, "cause", "its file is back in the rules folder")
		default:
			s.logger.Warn("disabled", "ruleset", set.Name, "cause", "its file has left the rules folder")
		}
	}
	return err
}

// A folderState holds, by path, the files that a folder's entries and its tables lead to.
type folderState map[string]fs.FileInfo

// sheetsNamedIn lists the CSV files of a folder's tables, which may lie in its sub-folders.
func sheetsNamedIn(dir string) (paths []string) {
	files, _ := ruleset.ReadFiles(dir) // publishing reports what cannot be read
	for _, file := range ruleset.Bundle(files) {
		paths = append(paths, file.SheetPaths()...)
	}
	return paths
}

// lookAt leaves out what it cannot read: publishing reports that.
func lookAt(dir string, sheets []string) folderState {
	state, paths := folderState{}, slices.Clone(sheets)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			state[path] = info
		}
	}
	return state
}

func (f folderState) equal(other folderState) bool {
	return maps.EqualFunc(f, other, func(a, b fs.FileInfo) bool {
		return os.SameFile(a, b) && a.Size() == b.Size() && a.Mode() == b.Mode() && a.ModTime().Equal(b.ModTime())
	})
}
