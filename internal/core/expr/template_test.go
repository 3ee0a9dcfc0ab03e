package expr

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"
)

func evalTemplate(ctx context.Context, text string, s Scope) (any, error) {
	template, err := CompileTemplate(text)
	if err != nil {
		return nil, err
	}
	return template.Eval(ctx, s)
}

func TestTemplates(t *testing.T) {
	scope := testScope(t)
	scope["typed"] = "{{ n }}"
	for _, c := range [][2]string{
		{``, `""`},
		{`a }} b`, `"a }} b"`},
		{` {{ n }}`, `" 5"`},
		{`{{n}}{{ l }}{{ unset }}`, `"5[3,1,2]"`},
		{`{{ {"a": {"b": "}}"}}}}`, `{"a": {"b": "}}"}}`},
		{`{{ n // it's five }}`, `5`},
		{`<{{ typed }}>`, `"<{{ n }}>"`},
		{`at {{ now }}`, `"at 2026-06-30T22:00:00Z"`},
		{`a {{ n / 0 }}`, `error: cannot divide by zero`},
	} {
		got, err := evalTemplate(t.Context(), c[0], scope)
		expect(t, c[0], got, err, c[1])
	}
}

func TestTemplateErrorOffsets(t *testing.T) {
	for text, want := range map[string]int{`é {{ a`: 2, `é {{ }}`: 2, `é {{ "é" }} {{ nope(a) }}`: 15} {
		_, err := CompileTemplate(text)
		if problem, ok := errors.AsType[*Error](err); !ok || problem.Offset != want {
			t.Errorf("%s: got %#v, want offset %d", text, err, want)
		}
	}
}

func TestComposedTemplates(t *testing.T) {
	text, err := CompileTemplate("*{{ s }}*{{ unset }}")
	if err != nil {
		t.Fatal(err)
	}
	got, err := Map([]string{"a", "b"}, []*Template{List([]*Template{Constant(true), text}), List(nil)}).Eval(t.Context(), testScope(t))
	expect(t, "a map of lists", got, err, `{"a": [true, "*héllo*"], "b": []}`)
	want := []Part{{"*", false}, {"x", true}, {"*", false}, {"", true}}
	if parts := text.Parts([]any{"x", nil}); !slices.Equal(parts, want) {
		t.Errorf("got %v, want %v", parts, want)
	}
}

func FuzzTemplate(f *testing.F) {
	for _, seed := range []string{"", "a }} b", "{{n}}{{ l }} é", `{{ {"a": {"b": "}}"}}}}`, "{{ n // }}\n }}", `{{ '''}}''' }}{{`, `{{ r"\" }}`} {
		f.Add(seed)
	}
	scope := testScope(f)
	f.Fuzz(func(t *testing.T, text string) {
		template, err := CompileTemplate(text)
		if err != nil {
			if problem, ok := errors.AsType[*Error](err); !ok || problem.Offset < 0 || problem.Offset > len([]rune(text)) {
				t.Fatalf("the error %#v has no place in the text", err)
			}
			return
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		holes, err := template.Fill(ctx, scope)
		if err != nil {
			return
		}
		if joined := Join(template.Parts(holes)); joined != Text(template.Render(holes)) || len(holes) == 0 && joined != text {
			t.Errorf("its parts read %q, and its value is %#v", joined, template.Render(holes))
		}
	})
}
