package services_test

import (
	"encoding/json"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/internal/files"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

func TestLimitsOfCalls(t *testing.T) {
	onBothLogs(t, func(t *testing.T, r *rig) {
		r.publish(`{name: take, inputs: {t: {type: text}, n: {type: number}}}`)
		start := func(inputs values) error {
			return errOf(r.Runs.Start(r.ctx, operator, runs.StartRequest{Ruleset: "take", Inputs: inputs}))
		}
		publish := func(source string) error { return errOf(r.Catalog.Publish(r.ctx, operator, sourceFiles(source)...)) }
		for _, c := range []struct {
			named string
			edge  int
			code  fault.Code
			try   func(n int) error
		}{
			{"512 KiB", 512 << 10, fault.InvalidRuleset, func(n int) error { return publish("name: a\n#" + strings.Repeat("x", n-9)) }},
			{"64", 64, fault.InvalidRuleset, func(n int) error {
				return publish(`{name: a, rules: [{do: [{set: {x: ` + strings.Repeat("[", n-6) + strings.Repeat("]", n-6) + `}}]}]}`)
			}},
			{"512 KiB", run.MaxContextBytes - len(`"t":"",`), fault.TooLarge, func(n int) error { return start(values{"t": strings.Repeat("x", n)}) }},
			{"512 KiB", (run.MaxContextBytes - len(`"t":"",`)) / 2, fault.TooLarge, func(n int) error { return start(values{"t": strings.Repeat(`"`, n)}) }},
			{"34", 34, fault.InvalidValues, func(n int) error { return start(values{"n": json.Number(strings.Repeat("7", n))}) }},
			{"1000", 1000, fault.Malformed, func(n int) error { return errOf(r.Runs.Forms(r.ctx, operator, journal.Page{Limit: n})) }},
		} {
			r.check(c.try(c.edge))
			before := len(r.commits())
			if refusal := r.refused(c.code, c.try(c.edge+1)); !strings.Contains(refusal.Message, c.named) {
				t.Errorf("%.200q does not name the limit of %s", refusal.Message, c.named)
			}
			r.same(len(r.commits()), before)
		}
	})
}

func TestLimitOfAFile(t *testing.T) {
	r := newRig(t, nil)
	save := func(size int64) error {
		return errOf(r.Files.SaveFile(r.ctx, operator, files.Storage, "big", "", io.LimitReader(rand.NewChaCha8([32]byte{}), size)))
	}
	r.refused(fault.TooLarge, save(host.MaxFileBytes+1))
	r.same(r.contentsOnDisk(), 0)
	r.check(save(host.MaxFileBytes))
}

func TestLimitsOfARun(t *testing.T) {
	t.Parallel()
	onBothLogs(t, func(t *testing.T, r *rig) {
		r.publish(`
name: deep
inputs: {n: {type: integer}}
rules: [{when: n > 0, do: [{rule: {ruleset: deep, with: {n: "{{ n - 1 }}"}}}]}]
`, `
name: busy
inputs: {n: {type: integer}}
rules:
  - do: [{set: {i: 2}}, {repeat: {max: 200000, until: i == n, do: [{set: {i: "{{ i + 1 }}"}}]}}]
`, `
name: wrap
inputs: {n: {type: integer}}
rules: [{do: [{repeat: {max: 99, until: n == 0, do: [{set: {n: "{{ n - 1 }}", x: ["{{ x }}"]}}]}}]}]
`, `
name: grow
inputs: {t: {type: text}}
rules: [{do: [{set: {t: "{{ t }}x"}}]}]
`)
		text := func(n int) values { return values{"t": strings.Repeat("x", run.MaxContextBytes-len(`"t":"",`)-1+n)} }
		for _, c := range []struct {
			ruleset, code string
			edge, past    values
		}{
			{"deep", "limit", values{"n": 16}, values{"n": 17}},
			{"busy", "limit", values{"n": 100_000}, values{"n": 100_001}},
			{"grow", "limit", text(0), text(1)},
			{"wrap", "expression", values{"n": 64}, values{"n": 65}},
		} {
			r.expect(r.start(c.ruleset, c.edge), runs.Completed)
			if past := r.start(c.ruleset, c.past); past.Error == nil || past.Error.Code != c.code {
				t.Errorf("%s gave %s", c.ruleset, r.json(past))
			}
		}
	})
}

func TestAnAnswerMustFitTheContext(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(askSource)
		paused := r.start("ask", values{"note": strings.Repeat("x", 500<<10)})
		r.refused(fault.TooLarge, errOf(r.submit(operator, paused, values{"word": strings.Repeat("x", 12<<10)})))
		r.same(r.answer(paused, sayYes).Status, runs.Completed)
	})
}

// The log takes no commit of 1 MiB, so the run ends well only if its stretch is split.
func TestALongStretchTakesSeveralCommits(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(`
name: churn
inputs: {t: {type: text}}
rules:
  - do:
      - each:
          in: "[1, 2, 3, 4, 5, 6, 7, 8, 9]"
          as: i
          do: [{set: {t: "{{ t }}."}}, {set: {t: "{{ i }}{{ t }}"}}, {log: {message: rewritten}}]
`)
		r.expect(r.start("churn", values{"t": strings.Repeat("x", 150<<10)}), runs.Completed)
	})
}

func TestLimitOfCallsAMinute(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		p := r.agent(access.Grant{})
		for range 6000 {
			r.check(r.Identity.Charge(p))
		}
		r.same(r.refused(fault.RateLimited, r.Identity.Charge(p)).RetryAfter, 10*time.Millisecond)
		r.pass(10 * time.Millisecond)
		r.check(r.Identity.Charge(p))
	})
}
