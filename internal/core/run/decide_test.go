package run

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

func compile(t *testing.T, sources ...string) map[string]*ruleset.RuleSet {
	t.Helper()
	sets := map[string]*ruleset.RuleSet{}
	for _, source := range sources {
		ping := ruleset.EffectSpec{Name: "ping", Params: forms.Fields{{Name: "text", Type: forms.Any}}}
		rs, problems := ruleset.Parse(ruleset.File{Path: "a.yaml", Content: []byte(source)}, []ruleset.EffectSpec{ping})
		if rs == nil {
			t.Fatalf("%v\n%s", problems, source)
		}
		sets[rs.Name] = rs
	}
	return sets
}

// A world draws rule sets, and what happens to their runs.
type world struct {
	*rand.Rand
	env Env
}

func pick[T any](w *world, choices ...T) T { return choices[w.IntN(len(choices))] }

func (w *world) ruleset(name string) string {
	return fmt.Sprintf(`{name: %s, timeout: %s, outputs: {n: {type: number}, pin: {secret: true}}, rules: [
		{do: [{set: {n: 0, list: [1, 2, 3, 4, 5, 6, 7, 8, 9], pin: %s, x: null}}]},
		{when: %s, do: [%s], else: [%s]}, {do: [%s]}]}`,
		name, pick(w, "60ms", "1s", "1s"), strings.Repeat("p", 300), pick(w, "n == 0", "n > 0"), w.actions(2), w.actions(1), w.actions(2))
}

func (w *world) actions(depth int) string {
	actions := make([]string, 1+w.IntN(3))
	for i := range actions {
		actions[i] = pick(w,
			`set: {n: "{{ n + 1 }}", list: "{{ list + [n] }}"}`,
			`set: {pin: "{{ pin }}{{ vars.V }}"}`, `set: {x: "{{ 1 / n }}", list: "{{ list }}"}`,
			`set: {list: "{{ list + [pin] }}", n: "{{ n + 1 }}", x: "{{ 1 / (n - 1) }}"}`, `ping: {text: "a {{ pin }}", into: x}`,
			`human: {fields: {word: {value: "{{ pin }}"}}, into: x, max_uses: 2}`, `each: {in: "[pin, n]", as: x, do: [{wait: {for: 1s}}]}`,
			`set: {x: null}`, `log: {message: "{{ x }}"}`, `wait: {for: 1h}`, `rule: {ruleset: inner, into: x}`, `rule: {ruleset: inner}`,
			`ping: {text: "{{ n }}", into: x}, retry: {attempts: 2}`,
			`receive: {send: [{ping: {text: "{{ link }}"}}, {ping: {}}], into: x, expires_in: 2h}`,
			`human: {fields: {word: {value: "{{ n }}"}}, into: x, max_uses: 3, expires_in: 3h, notify: [{ping: {}}], remind_every: 1h}`,
			`human: {assignees: "role:a", quorum: 2, into: x, escalate: {after: 1h, to: "role:b"}}`, `fail: oops, when: n == 2`,
			`table: {hit: collect, into: x, rows: [{if: {n: "< 2"}, then: "{{ vars.V }}"}, {then: 1}]}`, `gate: {notify: [{ping: {}}]}`,
			pick(w, `check: {assert: n > 0}`, `check: {assert: n > 5, severity: warning, acknowledge: true}`),
			`check: {assert: n > 5, message: "{{ vars.V }}", accept: {by: "role:a", for: 1d}}`)
		if depth > 0 && w.IntN(2) == 0 {
			actions[i] = fmt.Sprintf(pick(w,
				`each: {in: "[n, [n]]", as: x, do: [%s]}`, `repeat: {max: 2, until: n > 1, do: [%s]}`,
				`human: {expires_in: 1h, on_expire: [%s, {stop: {}}]}`, `do: [%s]`,
				`each: {in: "[1, 2]", as: x, do: [{do: [%s, {next: {}, when: x == 1}]}, {break: {}}]}`), w.actions(depth-1))
		}
		if depth > 0 && w.IntN(3) == 0 && !strings.HasPrefix(actions[i], "fail") {
			actions[i] += `, on_error: [` + w.actions(depth-1) + `, {set: {x: "{{ error }}"}}, ` +
				pick(w, "{resume: {}}", "{fail: again}") + `]`
		}
		actions[i] = "{" + actions[i] + "}"
	}
	return strings.Join(actions, ", ")
}

// restored records an event that a restore writes, with no decision.
type restored struct{ Event }

func (c restored) decide(d *decision) error {
	d.emit(c.Event)
	return nil
}

func (w *world) command(s *State) Command {
	person := access.User(pick(w, "a@example.com", "b@example.com", "c@example.com"), "a")
	commands := []Command{Tick{}, Tick{}, Retry{}}
	if w.IntN(20) == 0 {
		commands = append(commands, Cancel{}, &FileAttached{File: File{Name: "a", Digest: "d"}})
	}
	for _, e := range s.Ready() {
		report := Report{
			Effect: e.Number, Attempt: e.Attempt, Took: pick(w, 0, 40*time.Millisecond),
			Result: pick[any](w, nil, json.Number("1.5"), []any{"b " + strings.Repeat("p", 300)}),
		}
		commands = append(commands, report, report)
		report.Failure = &Failure{Code: "down", Message: "down", Status: 500, Body: []any{json.Number("1"), report.Result}}
		commands = append(commands, report, Claim{e.Number, e.Attempt, pick(w, "a", "b"), time.Minute})
	}
	for _, f := range s.OpenForms() {
		answer := Command(Submit{Pause: f.Pause, By: person, Key: pick(w, "", "k"), Run: uuid.UUID{1, byte(w.Int())}})
		if f.Findings != nil {
			answer = Submit{Pause: f.Pause, By: person, Values: map[string]any{
				"decision": pick(w, "accept", "accept", "refuse"), "reason": "r",
			}}
		}
		if f.Machine {
			answer = &Received{Pause: f.Pause, Body: map[string]any{}}
		}
		commands = append(commands, answer, answer, pick[Command](w,
			HandOver{f.Pause, person, "d@example.com"}, &FormRevoked{
				Pause: f.Pause,
			}, &FormExtended{Pause: f.Pause, ExpiresAt: f.ExpiresAt.Add(time.Minute)},
			&FormReassigned{Pause: f.Pause, Assignees: []string{"a@example.com", "b@example.com"}}))
		if f.Held != nil {
			commands = append(commands, Release{}, Release{})
		} else if w.IntN(10) == 0 {
			commands = append(commands, restored{&FormHeld{Pause: f.Pause, Since: w.env.Now}})
		}
		for _, giver := range f.HandedOver {
			commands = append(commands, TakeBack{f.Pause, access.User(giver, person.Roles...)})
		}
	}
	for _, fork := range s.Forks {
		commands = append(commands, &Linked{fork.Run})
	}
	return pick(w, commands...)
}

// difference names the first place where two values differ, unexported fields too. Empty lists and maps equal nil ones.
func difference(a, b reflect.Value) (found string) {
	within := func(name any, a, b reflect.Value) {
		if found == "" {
			if found = difference(a, b); found != "" {
				found = fmt.Sprintf(".%v%s", name, found)
			}
		}
	}
	switch kind := a.Kind(); {
	case kind != b.Kind(), a.IsValid() && a.Type() != b.Type(), (kind == reflect.Slice || kind == reflect.Map) && a.Len() != b.Len():
		return fmt.Sprintf(": %v and %v", a, b)
	case kind == reflect.Pointer, kind == reflect.Interface:
		return difference(a.Elem(), b.Elem())
	case kind == reflect.Struct:
		for i := range a.NumField() {
			if name := a.Type().Field(i).Name; name != "room" { // which only saves work
				within(name, a.Field(i), b.Field(i))
			}
		}
	case kind == reflect.Slice:
		for i := range a.Len() {
			within(i, a.Index(i), b.Index(i))
		}
	case kind == reflect.Map:
		for key, value := range a.Seq2() {
			within(key, value, b.MapIndex(key))
		}
	case !a.Equal(b):
		return fmt.Sprintf(": %v and %v", a, b)
	}
	return found
}

func TestDecideLeavesWhatItsStoredEventsRebuild(t *testing.T) {
	seen := map[string]bool{}
	for seed := range uint64(300) {
		w := &world{Rand: rand.New(rand.NewPCG(seed, 0))}
		w.env = Env{
			Now: time.Unix(1e9, 0).UTC(), Rulesets: compile(t, w.ruleset("outer"), w.ruleset("inner")),
			Slice: pick(w, 0, 5*time.Millisecond, time.Hour),
			Nonce: func() string {
				return strconv.Itoa(w.Int())
			}, Members: func(string) ([]string, error) { return []string{"a@example.com"}, nil },
		}
		w.env.Acceptance = func(Finding, string) (*Acceptance, error) {
			return pick(w, nil, nil, &Acceptance{By: "b@example.com"}), nil
		}
		live, rebuilt := &State{}, &State{}
		command := Command(Start{Origin: Origin{Ruleset: "outer"}})
		for step := range 50 {
			var elapsed time.Duration
			w.env.Elapsed = func() time.Duration { elapsed += time.Millisecond; return elapsed }
			w.env.Now, w.env.Vars = w.env.Now.Add(pick(w, 0, time.Second, time.Hour)), map[string]string{"V": pick(w, "a", "b")}
			events, err := Decide(t.Context(), live, command, w.env)
			if err != nil && fault.Is(err, fault.Internal) {
				t.Fatalf("seed %d, step %d: %v", seed, step, err)
			}
			for _, event := range events {
				data, err := Encode(event)
				decoded, err2 := Decode(TypeOf(event), data)
				if err != nil || err2 != nil {
					t.Fatal(err, err2)
				}
				rebuilt.Apply(decoded, w.env.Now)
				seen[TypeOf(event)] = true
			}
			if found := difference(reflect.ValueOf(rebuilt), reflect.ValueOf(live)); found != "" {
				t.Fatalf("seed %d, step %d, after %#v: rebuilt and decided differ at %s", seed, step, command, found)
			}
			if command = w.command(live); len(live.Forks) > 0 && w.IntN(2) == 0 {
				command, live, rebuilt = live.Branch(live.Forks[0]), &State{}, &State{}
			}
		}
	}
	for eventType := range eventTypes {
		if !seen[eventType] {
			t.Errorf("no run had the event %s", eventType)
		}
	}
}

func TestTheBudgetInterruptsAnExpression(t *testing.T) {
	list := "[" + strings.Repeat("0,", 999) + "0]"
	sets := compile(t, `{name: a, timeout: 1s, rules: [{do: [{set: {l: `+list+
		`}}]}, {name: slow, when: "l.all(a, l.all(b, l.all(c, a == c)))", do: [{stop: {}}]}]}`)
	var elapsed time.Duration
	env := Env{Rulesets: sets, Slice: time.Hour, Elapsed: func() time.Duration { elapsed += time.Millisecond; return elapsed }}
	s := &State{}
	if _, err := Decide(t.Context(), s, Start{
		Origin: Origin{Ruleset: "a"},
	}, env); err != nil || s.Status != StatusTimedOut || s.Failure.Rule != "slow" {
		t.Errorf("got %s, %v, %v", s.Status, s.Failure, err)
	}
}

func TestAnUnknownEventIsNamed(t *testing.T) {
	if _, err := Decode("run.teleported", nil); err == nil || !strings.Contains(err.Error(), `"run.teleported"`) {
		t.Errorf("got %v", err)
	}
}
