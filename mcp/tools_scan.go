package mcp

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/scan"
)

var (
	sourcePathParam = &forms.Field{
		Name: "path", Type: forms.String, Required: true,
		Description: "The file's path from the project's root. Its extension tells the language.",
	}
	sourceTextParam  = &forms.Field{Name: "content", Type: forms.Text, Required: true, Description: "The whole file's text, up to 512 KiB."}
	fingerprintParam = &forms.Field{Name: "fingerprint", Type: forms.String, Required: true, Description: "The finding's fingerprint."}
	sourceFilesParam = &forms.Field{
		Name: "files", Type: forms.List, Required: true, Min: number(1), Max: number(catalog.MaxScanFiles),
		Description: "Up to 200 files, and 4 MiB in one call.",
		Items:       &forms.Field{Type: forms.Object, Fields: forms.Fields{sourcePathParam, sourceTextParam}},
	}
	textItem = &forms.Field{Type: forms.String}
)

// notRequired is a parameter for a tool that can do without it.
func notRequired(f *forms.Field, description string) *forms.Field {
	relaxed := *f
	relaxed.Required, relaxed.Description = false, cmp.Or(description, f.Description)
	return &relaxed
}

var _ = register(withRawSource(&tool{
	name: "scan_files", title: "Scan code against policy", readOnly: true,
	description: "Scans source files, or one snippet, for secrets, personal data in logs, weak cryptography and the like, " +
		"and stores nothing. Returns counts, a score from 0 to 100, findings with fingerprints, and the files that were skipped. " +
		"An error blocks.",
	params: forms.Fields{
		notRequired(sourceFilesParam, ""),
		notRequired(sourceTextParam, "One snippet, in place of files."),
		notRequired(sourcePathParam, "The snippet's file name."),
		{
			Name: "language", Type: forms.String,
			Description: "The snippet's language, if it has no path: go, javascript, typescript, python, java, config or text.",
		},
		{
			Name: "frameworks", Type: forms.List, Items: textItem,
			Description: "Only the rules of these: " + strings.Join(scan.Frameworks, ", ") + ". By default, all rules.",
		},
	},
	run: func(ctx context.Context, c *call) (*sdk.CallToolResult, error) {
		files, err := c.filesOrSnippet()
		if err != nil {
			return nil, err
		}
		scanner, err := c.library.Scanner(ctx, c.p, "scan_files")
		if err != nil {
			return nil, err
		}
		report, err := scanner.Scan(ctx, files, c.args.texts("frameworks"))
		if err != nil {
			return nil, err
		}
		report.Findings, report.Omitted = scan.Shorten(report.Findings)
		return answer(report, "%s Nothing was stored.", narrateReport(report)), nil
	},
}))

var _ = register(withRawSource(&tool{
	name: "suggest_fix", title: "Suggest a fix", readOnly: true,
	description: "Gives the remedy for one finding at its place, " +
		"and an exact edit where the fix is mechanical and a new scan confirms it. It changes nothing.",
	params: forms.Fields{sourcePathParam, sourceTextParam, fingerprintParam},
	run: func(ctx context.Context, c *call) (*sdk.CallToolResult, error) {
		scanner, err := c.library.Scanner(ctx, c.p, "suggest_fix")
		if err != nil {
			return nil, err
		}
		suggestion, err := scanner.SuggestFix(ctx, c.given.sourceFile(), c.args.text("fingerprint"))
		if err != nil {
			return nil, err
		}
		return answer(suggestion, "Make the change, then send the file to verify_fix."), nil
	},
}))

var _ = register(withRawSource(&tool{
	name: "verify_fix", title: "Verify a fix", readOnly: true,
	description: "Scans a changed file again, and stores nothing. The status is resolved, not-resolved, " +
		"unclear (the fingerprint has gone but its rule still fires) or, if no finding is named, rescanned. It also lists what is new.",
	params: forms.Fields{
		sourcePathParam, sourceTextParam, notRequired(fingerprintParam, ""),
		{Name: "rule", Type: forms.String, Description: "The finding's rule."},
		{
			Name: "before", Type: forms.List, Items: textItem,
			Description: "The fingerprints that the file had before the change, to tell what is new.",
		},
	},
	run: func(ctx context.Context, c *call) (*sdk.CallToolResult, error) {
		scanner, err := c.library.Scanner(ctx, c.p, "verify_fix")
		if err != nil {
			return nil, err
		}
		verdict, err := scanner.VerifyFix(ctx, c.given.sourceFile(), c.args.text("rule"),
			c.args.text("fingerprint"), c.args.texts("before"))
		if err != nil {
			return nil, err
		}
		return answer(verdict, "The status is %s. %sNothing was stored.", verdict.Status, verdictHints[verdict.Status]), nil
	},
}))

var verdictHints = map[string]string{
	scan.NotResolved: "See remaining for its line. " +
		"An equal statement takes over a fixed one's fingerprint, unless it is in another block and you give before. ",
	scan.Unclear: "See new for what still fires; a secret in a comment counts. " +
		"If that was there before your change, give its fingerprints as before. ",
}

// withRawSource keeps source files from the validator, which would trim their text, and
// refuse a whole call for one file that a scan only skips. They are read from call.given.
func withRawSource(t *tool) *tool {
	run := t.run
	t.skipsValidation, t.run = true, func(ctx context.Context, c *call) (_ *sdk.CallToolResult, err error) {
		checked := withPlaceholders(c.given, "content")
		if files := slices.Clone(c.given.list("files")); files != nil {
			for i, file := range files {
				if members, isObject := file.(map[string]any); isObject {
					files[i] = withPlaceholders(members, "content", "path")
				}
			}
			checked["files"] = files
		}
		if c.args, err = t.params.Validate(ctx, checked, nil); err != nil {
			return nil, err
		}
		if len(c.args.list("files")) != len(c.given.list("files")) {
			return nil, forms.Errors{"files": "must be a list of objects, each with path and content"}
		}
		return run(ctx, c)
	}
	return t
}

func withPlaceholders(members map[string]any, names ...string) map[string]any {
	members = maps.Clone(members)
	for _, name := range names {
		if _, isText := members[name].(string); isText {
			members[name] = "given"
		}
	}
	return members
}

func (v values) sourceFile() scan.File {
	return scan.File{Path: expr.Text(v["path"]), Content: []byte(expr.Text(v["content"]))}
}

func (c *call) sourceFiles() (files []scan.File) {
	for _, row := range c.given.rows("files") {
		files = append(files, row.sourceFile())
	}
	return files
}

func (c *call) filesOrSnippet() (_ []scan.File, err error) {
	files, snippet := c.sourceFiles(), c.given.sourceFile()
	switch {
	case (c.args.text("content") == "") == (len(files) == 0):
		return nil, forms.Errors{"files": "give either files, or a snippet as content"}
	case len(files) > 0:
		return files, nil
	case c.args.text("path") == "" && c.args.text("language") == "":
		return nil, forms.Errors{"language": "is required for a snippet without a path"}
	case c.args.text("path") == "":
		snippet.Path, err = scan.SnippetPath(c.args.text("language"))
	}
	return []scan.File{snippet}, err
}

func (v values) texts(name string) (texts []string) {
	for _, item := range v.list(name) {
		texts = append(texts, expr.Text(item))
	}
	return texts
}

func narrateReport(r scan.Report) string {
	text := fmt.Sprintf("Scanned %s and skipped %d: %s, of which %d blocking. The score is %d.",
		count(r.Files, "file"), len(r.Skipped), count(len(r.Findings)+r.Omitted, "finding"), r.Counts["error"], r.Score)
	if r.Omitted > 0 {
		text += fmt.Sprintf(" Only the gravest %d are listed: send fewer files, or fix these and scan again.", len(r.Findings))
	}
	return text
}
