package ruleset

import (
	"slices"
	"time"

	"github.com/fermata/fermata/internal/core/document"
	"github.com/fermata/fermata/internal/core/expr"
)

// A Test is a golden test, written in the rule set that it tests.
type Test struct {
	Name      string
	Line      int
	Inputs    map[string]any
	Answers   []Answer
	Effects   []EffectResult
	StartedBy string
	// Acceptances name the rules whose findings count as accepted already.
	Acceptances []string
	Vars        map[string]string
	// Now is zero unless the test sets the clock.
	Now    time.Time
	Expect Expectation
}

// An Answer is what happens at a pause: the form lapses, or is submitted.
type Answer struct {
	Expire bool
	// Values answers a form; for a receive it is the posted JSON.
	Values map[string]any
	By     string
	// Kind is link, user, agent or operator; empty if the test does not say.
	Kind  string
	Roles []string
	// Refused expects the submission to be turned down.
	Refused bool
}

// An EffectResult stands in for one outbound action: a Value, or a failure
// with the message Error.
type EffectResult struct {
	Value any
	Error string
}

// An Expectation is checked only in the parts that it sets.
type Expectation struct {
	Status  string
	Outputs map[string]any
	// Error is the code of the run's error, or a part of its message.
	Error    string
	Decision string
	// Findings and Effects, unless nil, are complete and in order. Of each, only the keys given are compared.
	Findings, Effects []map[string]any
}

var goldenTest = convert(record("a test", (*Test).keys).then(func(_ *parser, n *document.Node, t *Test) {
	t.Line = n.Line
}), func(t *Test) Test { return *t })

func (t *Test) keys() table {
	expectation := convert(record("expect", (*Expectation).keys), func(e *Expectation) Expectation { return *e })
	return table{
		required("name", &t.Name, plainText, "What the test shows."),
		optional("inputs", &t.Inputs, literalMap, "The run's inputs."),
		optional("answers", &t.Answers, listOf(answer), "What happens at each pause, in order. The word expire lets it lapse."),
		optional("effects", &t.Effects, listOf(effectResult), "One result, or {error: MESSAGE}, for each outbound action outside notify."),
		optional("started_by", &t.StartedBy, plainText, "The starter's e-mail address."),
		optional("acceptances", &t.Acceptances, listOf(plainText), "The rules, or fingerprints, whose findings count as accepted already."),
		optional("vars", &t.Vars, textMap, "The values of vars.NAME."),
		optional("now", &t.Now, instant, "The time at the start."),
		optional("expect", &t.Expect, expectation, "How the run ends. Only the parts given are compared."),
	}
}

func (e *Expectation) keys() table {
	outputs := literalMap.then(func(p *parser, n *document.Node, _ map[string]any) {
		for _, k := range n.Keys {
			if p.set.Outputs.Get(k.Text) == nil {
				p.unknown(k, k.Text, p.set.Outputs.Names, "%q is not an output")
			}
		}
	})
	status := choice("completed", "failed", "paused", "waiting", "expired", "timed_out")
	return table{
		optional("status", &e.Status, status, "The run's status."),
		optional("outputs", &e.Outputs, outputs, "Outputs and their values."),
		optional("error", &e.Error, plainText, "The error's code, or a part of its message."),
		optional("decision", &e.Decision, choice("allow", "deny"), "What the checks decide."),
		optional("findings", &e.Findings, partialList("rule", "ruleset", "severity", "field", "message", "fix", "status"),
			"Every finding, in order: a rule's name, or a map of what to compare."),
		optional("effects", &e.Effects, partialList("action"),
			"Every outbound action, in order: its name, or a map of action and the parameters to compare."),
	}
}

// partialList reads maps, for which a word stands for the first key. With more keys than that, no other is valid.
func partialList(keys ...string) shape[[]map[string]any] {
	item := shape[map[string]any]{either(typed("string"), typed("object")), func(p *parser, n *document.Node) map[string]any {
		if n.Kind == document.Scalar {
			return map[string]any{keys[0]: plainText.read(p, n)}
		}
		for _, k := range n.Keys {
			if len(keys) > 1 && !slices.Contains(keys, k.Text) {
				p.unknown(k, k.Text, among(keys...), "unknown key %q in %s", p.setting)
			}
		}
		return literalMap.read(p, n)
	}}
	return convert(listOf(item), func(list []map[string]any) []map[string]any { return append([]map[string]any{}, list...) })
}

var submission = record("an answer", func(a *Answer) table {
	return table{
		optional("values", &a.Values, literalMap, "The form's values, or the JSON posted to a receive."),
		optional("by", &a.By, plainText, "The e-mail address of who answers."),
		optional("kind", &a.Kind, choice("link", "user", "agent", "operator"), "As what they answer."),
		optional("roles", &a.Roles, listOf(plainText), "Their roles."),
		optional("refused", &a.Refused, boolean, "The answer is expected to be turned down."),
	}
})

var answer = shape[Answer]{either(choice("expire").schema, submission.schema), func(p *parser, n *document.Node) Answer {
	if n.Kind != document.Scalar {
		return *submission.read(p, n)
	}
	if n.Text != "expire" {
		p.mismatchOf(n, "an answer", "the word expire, or a map with values")
	}
	return Answer{Expire: true}
}}

var effectResult = shape[EffectResult]{anyTemplate.schema, func(p *parser, n *document.Node) EffectResult {
	failure := n.Get("error")
	if failure == nil || len(n.Keys) > 1 {
		return EffectResult{Value: n.Value()}
	}
	text := expr.Text(failure.Value())
	if text == "" {
		p.errorf(failure, "error needs a message")
	}
	return EffectResult{Error: text}
}}

var scalarSchema = either(typed("string"), typed("number"), typed("boolean"))

var textMap = shape[map[string]string]{mapSchema(scalarSchema), func(p *parser, n *document.Node) map[string]string {
	p.isMap(n, p.setting)
	m := make(map[string]string, len(n.Keys))
	for i, k := range n.Keys {
		m[k.Text] = plainText.read(p, n.Items[i])
	}
	return m
}}
