package sourcetree

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// An ignoreLine is one line of a .gitignore.
type ignoreLine struct {
	// folder holds that file. It is empty for the root, and otherwise ends in a slash.
	folder               string
	parts                []string
	negated, onlyFolders bool
}

// ignores holds the lines in force in a folder. The last that matches decides.
type ignores []ignoreLine

// ignoresAbove reads the files in the folders between root and name.
func ignoresAbove(root, name string) ignores {
	if name == "." {
		return nil
	}
	return ignoresAbove(root, path.Dir(name)).with(root, path.Dir(name))
}

// with adds a folder's .gitignore.
func (list ignores) with(root, folder string) ignores {
	content, _ := os.ReadFile(filepath.Join(root, folder, ".gitignore")) // without it, more is scanned
	list = slices.Clip(list)
	for text := range strings.Lines(strings.TrimPrefix(string(content), "\uFEFF")) {
		if text = strings.TrimRight(text, " \r\n"); text == "" || text[0] == '#' {
			continue
		}
		if strings.HasSuffix(text, `\`) { // it kept a space
			text += " "
		}
		line := ignoreLine{folder: strings.TrimPrefix(folder+"/", "./")}
		text, line.negated = strings.CutPrefix(text, "!")
		if text, line.onlyFolders = strings.CutSuffix(text, "/"); !strings.Contains(text, "/") {
			text = "**/" + text
		}
		line.parts = strings.Split(strings.ReplaceAll(strings.TrimPrefix(text, "/"), "[!", "[^"), "/")
		list = append(list, line)
	}
	return list
}

func (list ignores) match(name string, isFolder bool) bool {
	for _, line := range slices.Backward(list) {
		if (isFolder || !line.onlyFolders) && matchParts(line.parts, strings.Split(strings.TrimPrefix(name, line.folder), "/")) {
			return !line.negated
		}
	}
	return false
}

func matchParts(globs, names []string) bool {
	switch {
	case len(globs) == 0 || len(names) == 0:
		return len(globs) == len(names)
	case globs[0] == "**":
		return len(globs) == 1 || matchParts(globs[1:], names) || matchParts(globs, names[1:])
	}
	matches, _ := path.Match(globs[0], names[0]) // a broken glob matches nothing, as in Git
	return matches && matchParts(globs[1:], names[1:])
}
