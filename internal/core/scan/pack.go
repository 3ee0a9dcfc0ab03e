package scan

import (
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/fermata/fermata/internal/core/suggest"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

// Frameworks are the tags that a scan can be narrowed to.
var Frameworks = []string{"gdpr", "dpdp", "ccpa", "lgpd", "hipaa", "pci-dss", "soc-2", "iso-27001"}

//go:embed pack/*.yaml
var packFiles embed.FS

var pack = sync.OnceValue(func() (sets []*ruleset.RuleSet) {
	paths, _ := fs.Glob(packFiles, "pack/*.yaml") // embedded files can always be listed and read
	for _, path := range paths {
		content, _ := packFiles.ReadFile(path)
		set, problems := ruleset.Parse(ruleset.File{Path: path, Content: content}, nil)
		if set == nil {
			panic(fmt.Sprint("the built-in pack is broken: ", problems))
		}
		sets = append(sets, set)
	}
	return sets
})

// Pack returns the built-in rule sets.
func Pack() []*ruleset.RuleSet { return slices.Clone(pack()) }

var punctuation = strings.NewReplacer("-", "", "_", "", " ", "")

// framework takes "SOC 2" for soc-2, and gives "" for an unknown name.
func framework(name string) string {
	for _, known := range Frameworks {
		if strings.EqualFold(punctuation.Replace(name), punctuation.Replace(known)) {
			return known
		}
	}
	return ""
}

// CheckFrameworks returns the names as [Frameworks] spells them, each once, or refuses an unknown one.
func CheckFrameworks(names []string) (known []string, _ error) {
	for _, name := range names {
		switch spelt := framework(name); {
		case spelt == "":
			return nil, fault.New(fault.InvalidValues, "unknown framework %.40q%s", name, suggest.Hint(name, Frameworks)).
				WithHint("The frameworks are " + strings.Join(Frameworks, ", ") + ".")
		case !slices.Contains(known, spelt):
			known = append(known, spelt)
		}
	}
	return known, nil
}
