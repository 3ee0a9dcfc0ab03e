package mcp

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fermata/fermata/internal/files"
	"github.com/fermata/fermata/internal/surface/wire"
	"github.com/fermata/fermata/workflow/access"
)

func TestResourcesPageWithoutGapsOrRepeatsWhileRunsArrive(t *testing.T) {
	onBothRevisions(t, func(t *testing.T, s *site) {
		var want []string
		for range 55 {
			want = append(want, "fermata://runs/"+s.pause().RunID)
		}
		slices.Reverse(want)
		s.save(files.Storage, "a b/100%?#é.txt", "odd")
		want = append(want, "fermata://storage/a%20b/100%25%3F%23%C3%A9.txt")
		a := s.agent(access.Grant{AllRulesets: true, Logs: access.Read, Storage: access.Read})

		first := a.readJSON("fermata://runs?status=paused&limit=54").has("runs.#", "54")
		a.readJSON("fermata://runs?status=paused&cursor="+first.get("next_cursor")).has("runs.#", "1", "next_cursor", "")

		var got []string
		for resource, err := range a.Resources(t.Context(), nil) {
			if got = append(got, must(resource, err).URI); len(got) == 1 {
				s.pause()
			}
		}
		same(t, got, want)
		same(t, must(a.read(want[55])).Text, "odd")
		_, err := a.ListResources(t.Context(), &sdk.ListResourcesParams{Cursor: "nonsense"})
		wantError(t, err, "cursor")
	})
}

func TestARunShowsOnlyExposedValues(t *testing.T) {
	onBothRevisions(t, func(t *testing.T, s *site) {
		a, run := s.agent(everything), s.pause()
		s.approve(run)
		uri := "fermata://runs/" + run.RunID
		a.readJSON(uri).has("context.amount", "900", "context.employee", "")

		whole := must(a.read(uri + "/log")).Text
		if strings.Contains(whole, "Kim") || strings.Contains(whole, run.Form.URL) {
			t.Errorf("the log shows too much: %s", whole)
		}
		all, cursor := parse(t, []byte(whole)), ""
		for i := 0; i == 0 || cursor != ""; i++ {
			page := a.readJSON(uri+"/log?limit=1&cursor="+cursor).has("events.0.id", all.get(fmt.Sprintf("events.%d.id", i)))
			if cursor = page.get("next_cursor"); cursor == "" {
				same(t, i+1, all.get("events.#"))
				page.has("events.0.type", "run.completed")
			}
		}
	})
}

func TestBadURIs(t *testing.T) {
	onBothRevisions(t, func(t *testing.T, s *site) {
		s.save(files.Storage, "a", "a")
		a := s.agent(everything)
		for uri, want := range map[string]string{
			"fermata://nothing":          "not_found",
			"fermata://runs/nonsense":    "not_found",
			"fermata://runs?limit=0":     "limit",
			"fermata://runs?state=open":  "state",
			"fermata://storage/100%":     "%25",
			"fermata://storage/b/../a":   "invalid_values",
			"fermata://storage/b/%2e%2e": "invalid_values",
		} {
			_, err := a.read(uri)
			wantError(t, err, want)
		}
	})
}

func TestPromptsAndCompletion(t *testing.T) {
	onBothRevisions(t, func(t *testing.T, s *site) {
		a := s.agent(everything)
		prompts := must(a.ListPrompts(t.Context(), nil)).Prompts
		i := slices.IndexFunc(prompts, func(p *sdk.Prompt) bool { return p.Name == "greet_toast" })
		same(t, string(wire.Encode(prompts[i].Arguments)), `[{"name":"who","required":true},{"name":"tone"}]`)

		got := must(a.GetPrompt(t.Context(), &sdk.GetPromptParams{Name: "greet_toast", Arguments: map[string]string{"who": "{{tone}}"}}))
		same(t, got.Messages[0].Content.(*sdk.TextContent).Text, "Write a warm toast to {{tone}}.")
		_, err := a.GetPrompt(t.Context(), &sdk.GetPromptParams{Name: "greet_toast"})
		wantError(t, err, "who")

		complete := func(a *agent, ref sdk.CompleteReference, name, typed string) []string {
			return must(a.Complete(t.Context(),
				&sdk.CompleteParams{Ref: &ref, Argument: sdk.CompleteParamsArgument{Name: name, Value: typed}})).Completion.Values
		}
		toast, runs := sdk.CompleteReference{Type: "ref/prompt", Name: "greet_toast"},
			sdk.CompleteReference{Type: "ref/resource", URI: runsResource.template}
		same(t, complete(a, toast, "tone", "W"), "[warm witty]")
		same(t, complete(a, runs, "status", "c"), "[completed cancelled]")
		same(t, complete(a, runs, "ruleset", "gre"), "[greet]")

		outsider := s.agent(access.Grant{Rulesets: []string{"expense_risk"}, Prompts: true, Logs: access.Read})
		same(t, complete(outsider, toast, "tone", ""), "[]")
		same(t, complete(outsider, runs, "ruleset", "gre"), "[]")
	}, greet)
}
