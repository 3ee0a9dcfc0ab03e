package derive

import (
	"regexp"
	"slices"
	"strings"
)

// A detector recognizes one kind of validation on a line.
type detector struct {
	kind, extensions string
	// imports must occur in the file.
	imports string
	// line must match. The groups that matched in name and constraint are reported.
	line, name, constraint *regexp.Regexp
}

const (
	scripts = ".js .jsx .mjs .cjs .ts .tsx"
	jvm     = ".java .kt"

	declared   = `^\s*(?:export\s+)?(?:const\s+|let\s+|var\s+|class\s+|def\s+)?([A-Za-z_]\w*)\s*[:=(]`
	calls      = `\.([A-Za-z]\w*)\(`
	decorators = `@(Is[A-Z]\w*|Min\w*|Max\w*|Length|Matches|Array[A-Z]\w*|Validate\w*)\(`
	beans      = `@(NotNull|NotBlank|NotEmpty|Size|Min|Max|DecimalM(?:in|ax)|Digits|Pattern|Email|Positive\w*|` +
		`Negative\w*|Past\w*|Future\w*|Assert(?:True|False)|Valid)\b`
	sqlConstraints = `(?i)\b(not null|check|unique|primary key|references)\b`
	pythonLimits   = `\b((?:min|max)_\w+|[gl][te]|pattern|regex|multiple_of|required|choices|unique|validators?|` +
		`validate)\s*=|\b(\w+Validator|\w+_validator|con(?:str|int|float|list|decimal)|EmailStr)\b`
)

func newDetector(kind, extensions, imports, line, name, constraint string) detector {
	return detector{kind, extensions, imports, regexp.MustCompile(line), regexp.MustCompile(name), regexp.MustCompile(constraint)}
}

var detectors = []detector{
	newDetector("sql", ".sql .ddl", "", sqlConstraints+`|(?i)\bcreate table\b`,
		`(?i)\s*\bconstraint\s+(\w+)|^\s*create table\s+(?:if not exists\s+)?([\w.]+)|`+
			`^\s*(?:check|unique|primary|foreign|alter|create)\b|^\s*(\w+)\s`, sqlConstraints),
	newDetector("protobuf", ".proto", "", `^\s*(message|enum|required)\s|\((buf\.)?validate\.`,
		`^\s*(?:message|enum)\s+(\w+)|(\w+)\s*=\s*\d`, `\)\.([a-z_][\w.]*)|^\s*(required)\b`),
	newDetector("go-validate", ".go", "", goTag.String(), `^\s*(\w+)\s`, `(?:^|,)([a-z_]+)`),
	newDetector("zod", scripts, "zod", `\bz\.\w+[.(]`, declared, calls),
	newDetector("joi", scripts, "joi", `\b[Jj]oi\.\w+\(`, declared, calls),
	newDetector("yup", scripts, "yup", `\b[Yy]up\.\w+\(|[:=]\s*(object|string|number|array|date|boolean)\(`, declared, calls),
	newDetector("class-validator", scripts, "class-validator", decorators, `\)\s+(\w+)[?!]?:`, decorators),
	newDetector("pydantic", ".py", "pydantic",
		`^\s*class .*\bBaseModel\b|\b(Field|con(str|int|float|list|decimal))\(|:.*\bEmailStr\b|@\w*validator\b`, declared, pythonLimits),
	newDetector("marshmallow", ".py", "marshmallow", `^\s*class .*\bSchema\)|\bfields\.[A-Z]\w*\(|@validates`, declared, pythonLimits),
	newDetector("django", ".py", "django",
		`\b(models|forms|serializers)\.\w*(Field|Constraint)\(|\w+Validator\(|def clean\w*\(`, declared, pythonLimits),
	newDetector("bean-validation", jvm, "validation", beans, `(\w+)\s*;|\bva[lr]\s+(\w+)`, beans),
	newDetector("guard", ".go .py .rb .cs .php .rs "+jvm+" "+scripts, "",
		`^[\s}]*(else if|elif|if|unless)\b|^\s*raise\b.*\s(if|unless)\s`, `$^`, `$^`),
}

var (
	// quotedOrComment also takes a string that the line leaves open.
	quotedOrComment = regexp.MustCompile(`"(?:[^"\\]|\\.)*(?:"|$)|'(?:[^'\\]|\\.)*(?:'|$)|(?:^|\s)(?://|/\*|#|-- ).*|^\s*\* .*`)
	goTag           = regexp.MustCompile("`[^`]*\\b(?:validate|binding):\"([^\"]*)\"")
	template        = regexp.MustCompile("`[^`]*(?:`|$)")
	refusal         = regexp.MustCompile(
		`\b(throw|raise|abort|Err\(|errors\.New|Errorf|http\.Error|BadRequest|status\(4\d\d)|\breturn\b.*\bErr[A-Z]`)
	passesErrorOn = regexp.MustCompile(`\berr != nil`)
)

// code removes what may hold a value.
func code(line string) string {
	line = strings.TrimSuffix(line[:min(len(line), maxLine)], "\r")
	return quotedOrComment.ReplaceAllString(template.ReplaceAllString(line, ""), "")
}

// detect reads the first of the lines. The others show what a condition leads to.
func detect(active []detector, lines []string) (Entry, bool) {
	line := code(lines[0])
	for _, d := range active {
		entry := Entry{Kind: d.kind}
		switch {
		case d.kind == "go-validate": // its rules stand inside a string
			tag := d.line.FindStringSubmatch(lines[0])
			if tag == nil || strings.TrimSpace(line) == "" {
				continue
			}
			entry.Constraints = groups(d.constraint, tag[1])
		case !d.line.MatchString(line), d.kind == "guard" && !refuses(lines):
			continue
		default:
			entry.Constraints = groups(d.constraint, line)
		}
		if names := groups(d.name, line); names != nil {
			entry.Name = names[0]
		}
		return entry, true
	}
	return Entry{}, false
}

// refuses reports whether a condition's line, or one indented under it, ends in an error of its own.
func refuses(lines []string) bool {
	indent := func(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
	for i, line := range lines {
		if passesErrorOn.MatchString(code(line)) || i > 0 && indent(line) <= indent(lines[0]) && strings.TrimSpace(line) != "{" {
			break
		}
		if refusal.MatchString(code(line)) {
			return true
		}
	}
	return false
}

func groups(re *regexp.Regexp, line string) (found []string) {
	for _, match := range re.FindAllStringSubmatch(line, 20) {
		for _, group := range match[1:] {
			if group != "" && len(group) <= 100 && !slices.Contains(found, group) {
				found = append(found, group)
			}
		}
	}
	return found
}
