package scan

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fermata/fermata/workflow/fault"
)

// A syntax is as much of a language as tells code from comments and strings.
type syntax struct {
	language string
	// slashes allows // and /* */. lineMarks start a comment at the start of a line, and hash also after a space.
	slashes, hash, markup bool
	lineMarks             string
	// quotes open strings; a ` may span lines, and so may a tripled quote where triples is set.
	quotes  string
	triples bool
}

func (s syntax) isScript() bool { return s.language == "javascript" || s.language == "typescript" }

var syntaxes = func() map[string]syntax {
	byExtension := map[string]syntax{}
	for extensions, s := range map[string]syntax{
		".go":                             {language: "go", slashes: true, quotes: "\"'`"},
		".js .jsx .mjs .cjs .vue .svelte": {language: "javascript", slashes: true, quotes: "\"'`"},
		".ts .tsx .mts .cts":              {language: "typescript", slashes: true, quotes: "\"'`"},
		".py .pyw":                        {language: "python", hash: true, quotes: `"'`, triples: true},
		".java":                           {language: "java", slashes: true, quotes: `"'`, triples: true},
		".json .jsonc":                    {language: "config", slashes: true, quotes: `"`},
		".xml .config":                    {language: "config", markup: true},
		".properties":                     {language: "config", lineMarks: "#!"},
		".ini .cfg .cnf .npmrc .pypirc":   {language: "config", hash: true, lineMarks: ";", quotes: `"'`},
		".yaml .yml .toml .env .conf .tf .tfvars .dockerfile": {language: "config", hash: true, quotes: `"'`},
	} {
		for extension := range strings.FieldsSeq(extensions) {
			byExtension[extension] = s
		}
	}
	return byExtension
}()

// syntaxOf gives the zero syntax for other text.
func syntaxOf(file string) syntax {
	name := strings.ToLower(path.Base(file))
	s, known := syntaxes[path.Ext(name)]
	if !known && (strings.HasPrefix(name, ".env.") || strings.HasPrefix(name, "dockerfile")) {
		return syntaxes[".env"]
	}
	return s
}

var extensions = map[string]string{
	"go":         ".go",
	"javascript": ".js",
	"typescript": ".ts",
	"python":     ".py",
	"java":       ".java",
	"config":     ".yaml",
	"text":       ".txt",
}

// SnippetPath names a file for text in a language, which may also be given by its extension.
func SnippetPath(language string) (string, error) {
	language = strings.ToLower(strings.TrimSpace(language))
	if extension, ok := extensions[language]; ok {
		return "snippet" + extension, nil
	}
	if _, ok := syntaxes["."+language]; ok {
		return "snippet." + language, nil
	}
	return "", fault.New(fault.InvalidValues, "unknown language %.40q", language).
		WithHint("The languages are " + strings.Join(slices.Sorted(maps.Keys(extensions)), ", ") + ".")
}

var testPath = regexp.MustCompile(
	`(?i:(^|/)(tests?|__tests__|__mocks__|testdata|fixtures|examples?)/|[._](test|spec)\.\w+$|(^|/)(test_[^/]*|conftest)\.py$|` +
		`\.(example|sample)(\.\w+)?$|(^|/)(example|sample)-[^/]*$)|Tests?\.java$`,
)
