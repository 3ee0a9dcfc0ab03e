package rulesets

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/core/dryrun"
	"github.com/fermata/fermata/ui/internal/console"
	"github.com/fermata/fermata/ui/internal/formpage"
	"github.com/fermata/fermata/ui/internal/web"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

// newRulesetPath is no rule set's: a name starts with a letter.
const newRulesetPath = "/rulesets/_new"

const starterRuleset = `name: my_approval
title: My approval

inputs:
  amount: {type: number, required: true}

outputs:
  approved: {type: boolean}

rules:
  - name: ask
    do:
      - human:
          title: "Approve {{ amount }}?"
          fields:
            decision: {type: string, options: [approve, reject], widget: buttons, required: true}
          into: review
      - set: {approved: "{{ review.decision == 'approve' }}"}

tests:
  - name: a reviewer approves
    inputs: {amount: 120}
    answers: [{values: {decision: approve}}]
    expect: {status: completed, outputs: {approved: true}}
`

// An editor is a draft with what was last found out about it. Its rule set is nil if the draft is a new one.
type editor struct {
	rulesetView
	// files are the rule set's text, then its tables. base is the version that they started from.
	files        []catalog.SourceFile
	base, inputs string

	checked  bool
	problems ruleset.Problems
	tests    []dryrun.TestResult
	outcome  *dryrun.Outcome
	preview  *formpage.View
	// refusal says why a dry run or a publication did not happen, under the title refused.
	refusal *fault.Error
	refused string
	// missed is what others have published since base, as a diff.
	missed string
}

func (s *Pages) openBlankEditor(w http.ResponseWriter, r *http.Request, _ access.Principal) {
	e := &editor{files: []catalog.SourceFile{{Path: "draft.yaml", Content: starterRuleset}}, inputs: "amount: 120"}
	s.Render(w, r, http.StatusOK, editorPage(e))
}

func (s *Pages) openEditor(w http.ResponseWriter, r *http.Request, v rulesetView) {
	files, err := s.Catalog.Sources(r.Context(), v.who, v.Name, v.Version)
	s.Present(w, r, err, editorPage(&editor{rulesetView: v, files: files, base: v.Version, inputs: sampleInputs(v.RuleSet)}))
}

// sampleInputs are those of a test, by preference one that comes to a form.
func sampleInputs(rs *ruleset.RuleSet) string {
	if len(rs.Tests) == 0 {
		return ""
	}
	test := rs.Tests[max(0, slices.IndexFunc(rs.Tests, func(t ruleset.Test) bool { return len(t.Answers) > 0 }))]
	if len(test.Inputs) == 0 {
		return ""
	}
	return jsonListing(test.Inputs)
}

func postedEditor(v rulesetView, inputs url.Values) (*editor, error) {
	e := &editor{rulesetView: v, base: inputs.Get("base"), inputs: inputs.Get("inputs")}
	paths, texts := inputs["path"], inputs["text"]
	if len(paths) == 0 || len(paths) != len(texts) {
		return nil, fault.New(fault.Malformed, "the post needs a path and a text for each file")
	}
	for i, path := range paths {
		path, text := strings.TrimSpace(path), strings.ReplaceAll(texts[i], "\r\n", "\n") // a browser posts CRLF
		if i == 0 || strings.TrimSpace(text) != "" {
			e.files = append(e.files, catalog.SourceFile{Path: cmp.Or(path, "table.csv"), Content: text})
		}
	}
	return e, nil
}

func (e *editor) draftFiles() (files []ruleset.File) {
	for _, f := range e.files {
		files = append(files, ruleset.File{Path: f.Path, Content: []byte(f.Content)})
	}
	return files
}

func (s *Pages) useEditor(w http.ResponseWriter, r *http.Request, v rulesetView) {
	posted, err := web.ReadPost(w, r, nil)
	if err != nil {
		s.Fail(w, r, err)
		return
	}
	e, err := postedEditor(v, posted.Inputs)
	if err != nil {
		s.Fail(w, r, err)
		return
	}
	ctx, action, over := r.Context(), posted.Inputs.Get("action"), posted.Inputs.Get("over")
	e.problems, e.tests, err = s.Review.Check(ctx, v.who, e.draftFiles()...)
	e.checked, e.refused = err == nil, "This could not be checked"
	switch {
	case err != nil || e.problems.Failed():
	case action == "dry-run":
		e.refused, err = "The dry run could not start", s.dryRun(ctx, e)
	case action == "publish" || over != "":
		var name string
		if name, err = s.publishDraft(ctx, e, cmp.Or(over, e.base)); err == nil {
			s.Conclude(w, r, nil, console.RulesetPath(name), "Published. New runs use this version.")
			return
		}
		e.refused = "Nothing was published"
	}
	status := http.StatusOK
	if err != nil {
		e.refusal = s.Report(w, r, err)
		status = e.refusal.Status()
	} else if e.problems.Failed() {
		status = http.StatusUnprocessableEntity
	}
	s.Render(w, r, status, editorPage(e))
}

func (s *Pages) publishDraft(ctx context.Context, e *editor, base string) (name string, _ error) {
	if failed := failedTests(e.tests); failed > 0 {
		return "", fault.New(fault.InvalidRuleset, "%s must pass first", web.Count(failed, "more test"))
	}
	published, err := s.Catalog.PublishOver(ctx, e.who, base, e.draftFiles()...)
	if err == nil {
		return published.Rulesets[0].Name, nil
	}
	if fault.Is(err, fault.Conflict) && e.RuleSet != nil && base != e.Version {
		e.missed, _ = s.Catalog.Diff(ctx, e.who, e.Name, e.base, e.Version) // the refusal stands without it
	}
	return "", err
}

func (s *Pages) dryRun(ctx context.Context, e *editor) (err error) {
	var scenario dryrun.Scenario
	if strings.TrimSpace(e.inputs) != "" {
		if scenario.Inputs, err = ruleset.ParseValues(ruleset.File{Path: "inputs", Content: []byte(e.inputs)}); err != nil {
			return err
		}
	}
	outcome, err := s.Review.Evaluate(ctx, e.who, "", e.draftFiles(), scenario)
	if err != nil {
		return err
	}
	if e.outcome = &outcome; outcome.Form != nil {
		e.preview = formpage.Preview(outcome.Form.Definition, outcome.Form.States)
	}
	return nil
}

func failedTests(tests []dryrun.TestResult) (n int) {
	for _, test := range tests {
		n += min(len(test.Failures), 1)
	}
	return n
}

// marks gives the gravest remark on each line of a file.
func (e *editor) marks(path string) map[int]ruleset.Problem {
	marks := map[int]ruleset.Problem{}
	for _, test := range e.tests {
		if test.File == path && len(test.Failures) > 0 {
			marks[test.Line] = ruleset.Problem{Message: test.Failures[0]}
		}
	}
	for _, p := range e.problems {
		if earlier, marked := marks[p.Line]; p.File == path && (!marked || earlier.Warning) {
			marks[p.Line] = p
		}
	}
	return marks
}
