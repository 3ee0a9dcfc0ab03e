package services_test

import (
	"strings"
	"testing"

	"github.com/fermata/fermata/internal/files"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/workflow/fault"
)

func TestADigestAloneOpensNoFile(t *testing.T) {
	ways := map[string]string{
		"input":   `{set: {got: "{{ data }}"}}`,
		"json":    `{load: {path: claim.json, into: got}}`,
		"prefill": `{do: [{human: {fields: {f: {type: file, value: "{{ data }}"}}, into: a}}, {set: {got: "{{ a.f }}"}}]}`,
		"granted": `{load: {path: private.txt, as: file, into: got}}`,
	}
	onBothLogs(t, func(_ *testing.T, r *rig) {
		private, err := r.Files.SaveFile(r.ctx, operator, files.Storage, "private.txt", "", strings.NewReader("salaries"))
		r.check(err)
		claim := values{"name": "private.txt", "type": private.Type, "size": private.Size, "digest": private.Digest}
		r.check(r.saveFile(operator, files.Storage, "claim.json", r.json(claim)))
		for way, step := range ways {
			r.publish(`{name: copy, inputs: {data: {type: object}}, rules: [{do: [` + step +
				`, {save: {path: copy, content: "{{ got }}"}}, {log: {message: kept, attach: "{{ got }}"}}]}]}`)
			result := r.start("copy", values{"data": claim})
			if result.Status == runs.Paused {
				result = r.answer(result, nil)
			}
			r.expect(result, runs.Completed)
			saved := r.textOf(r.Files.OpenFile(r.ctx, operator, files.Storage, "copy"))
			info, attached, err := r.Runs.OpenRunFile(r.ctx, operator, result.RunID, "private.txt")
			if way == "granted" {
				r.same(saved, "salaries")
				r.same(r.textOf(info, attached, err), "salaries")
				continue
			}
			r.same(saved, r.json(claim))
			r.refused(fault.NotFound, err)
		}
	})
}

func TestALinkedRunHasItsOwnFilesAndNoOtherAnswers(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(`
name: apply
inputs: {terms: {type: file}}
outputs: {cv: {type: object}}
rules:
  - do:
      - human: {fields: {cv: {type: file}, other: {type: object}}, into: a, max_uses: 3}
      - log: {message: applied, attach: "{{ [terms, a.cv, a.other] }}"}
      - set: {cv: "{{ a.cv }}"}
`)
		file := func(name string) values { return values{"name": name, "content": "of " + name} }
		paused := r.start("apply", values{"terms": file("terms")})
		earlier := r.answer(paused, values{"cv": file("first")})
		for _, name := range []string{"second", "third"} {
			claim := earlier.Outputs["cv"].(values)
			earlier = r.answer(paused, values{"cv": file(name), "other": claim})
			r.same(r.textOf(r.Runs.OpenRunFile(r.ctx, operator, earlier.RunID, "terms")), "of terms")
			r.same(r.textOf(r.Runs.OpenRunFile(r.ctx, operator, earlier.RunID, name)), "of "+name)
			_, _, err := r.Runs.OpenRunFile(r.ctx, operator, earlier.RunID, claim["name"].(string))
			r.refused(fault.NotFound, err)
		}
		r.pass(0)
		r.check(r.Runs.EraseRun(r.ctx, operator, paused.RunID))
		r.same(r.textOf(r.Runs.OpenRunFile(r.ctx, operator, earlier.RunID, "third")), "of third")
	})
}
