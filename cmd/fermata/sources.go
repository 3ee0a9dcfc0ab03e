package main

import (
	"strings"
	"unicode/utf8"

	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

// readSources reads rule sets and their CSV files as the text that the API takes.
func readSources(paths []string) ([]catalog.SourceFile, error) {
	files, err := ruleset.ReadFiles(paths...)
	if err != nil {
		return nil, err
	}
	sources := make([]catalog.SourceFile, len(files))
	for i, file := range files {
		sources[i] = catalog.SourceFile{Path: file.Path, Content: string(file.Content)}
		if utf8.Valid(file.Content) {
			continue
		}
		if !file.IsSheet() { // JSON would replace the bad bytes in silence
			_, problems := ruleset.Parse(file, nil)
			return nil, fault.From(problems)
		}
		if sources[i].Content = file.Text(); strings.ContainsRune(sources[i].Content, utf8.RuneError) { // nor is it UTF-16
			return nil, fault.From(ruleset.Problems{{File: file.Path, Message: `the file is not UTF-8 text; save it as "CSV UTF-8"`}})
		}
	}
	return sources, nil
}
