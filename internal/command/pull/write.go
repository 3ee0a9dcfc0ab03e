// Package pull writes a server's rule sets into a folder that people also edit.
package pull

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/workflow/ruleset"
)

// Written lists what a pull left in the folder.
type Written struct {
	Files []string `json:"files"`
	// Kept are the copies of the texts that were replaced.
	Kept []string `json:"kept,omitempty"`
}

// Write follows no path or link that leads out of dir, and loses no text.
func Write(dir string, files []catalog.SourceFile) (Written, error) {
	done := Written{Files: []string{}}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return done, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return done, err
	}
	defer root.Close()
	holders, err := rulesetsIn(root)
	if err != nil {
		return done, err
	}
	for _, file := range files {
		if !(ruleset.File{Path: file.Path}).IsSheet() {
			file.Path = placeFor(strings.TrimSuffix(file.Path, ".yaml"), holders)
		}
		kept, err := replaceKeeping(root, file.Path, []byte(file.Content))
		if err != nil {
			return done, err
		}
		if done.Files = append(done.Files, filepath.Join(dir, file.Path)); kept != "" {
			done.Kept = append(done.Kept, filepath.Join(dir, kept))
		}
	}
	return done, nil
}

// nameLine finds the name in a file that does not parse.
var nameLine = regexp.MustCompile(`(?m)^(?:\{\s*)?["']?name["']?:\s*["']?([\w-]+)`)

// A holder is a file that --rules reads, and the rule set in it.
type holder struct{ file, ruleset string }

// rulesetsIn takes a file that names no rule set for the one that it is named after.
func rulesetsIn(root *os.Root) ([]holder, error) {
	entries, err := fs.ReadDir(root.FS(), ".")
	var holders []holder
	for _, entry := range entries {
		file, ext := entry.Name(), path.Ext(entry.Name())
		if entry.IsDir() || file[0] == '.' || !slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(ext)) {
			continue
		}
		text, _ := root.ReadFile(file) // writing to it reports the failure
		values, _ := ruleset.ParseValues(ruleset.File{Path: file, Content: text})
		name, _ := values["name"].(string)
		if found := nameLine.FindSubmatch(text); name == "" && found != nil {
			name = string(found[1])
		}
		holders = append(holders, holder{file, cmp.Or(name, strings.TrimSuffix(file, ext))})
	}
	return holders, err
}

// placeFor names the file that holds a rule set, or else a new one.
func placeFor(name string, holders []holder) string {
	file := name + ".yaml"
	if slices.Contains(holders, holder{file, name}) {
		return file
	}
	if i := slices.IndexFunc(holders, func(h holder) bool { return h.ruleset == name }); i >= 0 {
		return holders[i].file
	}
	for n := 2; slices.ContainsFunc(holders, func(h holder) bool { return strings.EqualFold(h.file, file) }); n++ {
		file = fmt.Sprintf("%s.%d.yaml", name, n) // no rule set's name has a dot
	}
	return file
}

// replaceKeeping writes a file. If that had another text, it first makes a copy, and names it.
func replaceKeeping(root *os.Root, file string, content []byte) (kept string, _ error) {
	old, err := root.ReadFile(file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = root.MkdirAll(path.Dir(file), 0o750)
	case err != nil || bytes.Equal(old, content):
		return "", err
	default:
		kept, err = keepCopy(root, file, old)
	}
	if err != nil {
		return "", err
	}
	return kept, root.WriteFile(file, content, 0o640)
}

// keepCopy replaces no earlier copy.
func keepCopy(root *os.Root, file string, text []byte) (string, error) {
	for n, name := 2, file+".kept"; ; n, name = n+1, fmt.Sprintf("%s.%d.kept", file, n) {
		f, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o640)
		if errors.Is(err, fs.ErrExist) {
			continue
		}
		if err != nil {
			return "", err
		}
		_, err = f.Write(text)
		return name, cmp.Or(err, f.Sync(), f.Close())
	}
}
