package catalog

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

// A PromptMessage is one turn of a prompt, with its arguments filled in.
type PromptMessage struct{ Role, Text string }

// Prompts lists the prompts of the enabled rule sets in p's scope, if it has prompt access. They must not be changed.
func (svc *Service) Prompts(p access.Principal) (prompts []*ruleset.Prompt) {
	for _, en := range svc.Latest().ReachedBy(p) {
		if !en.Disabled && (p.IsAdmin() || p.Grant.Prompts) {
			prompts = append(prompts, en.Set.Prompts...)
		}
	}
	return prompts
}

// Prompt fills in a prompt's arguments.
func (svc *Service) Prompt(ctx context.Context, p access.Principal, name string, arguments map[string]string) ([]PromptMessage, error) {
	const patience = 5 * time.Second
	prompts := svc.Prompts(p)
	i := slices.IndexFunc(prompts, func(prompt *ruleset.Prompt) bool { return prompt.Name == name })
	if i < 0 {
		return nil, fault.New(fault.NotFound, "there is no prompt %.100q", name)
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	arguments = maps.Clone(arguments)
	maps.DeleteFunc(arguments, func(_, text string) bool { return text == "" }) // what clients send for one left out
	values, err := prompts[i].Arguments.FromText(arguments)
	if err == nil {
		values, err = prompts[i].Arguments.Validate(ctx, values, nil)
	}
	if err != nil {
		return nil, fault.From(err)
	}
	var messages []PromptMessage
	for _, message := range prompts[i].Messages {
		text, err := message.Text.Eval(ctx, expr.Values(values))
		if err != nil {
			return nil, fault.New(fault.InvalidValues, "the prompt fails on these arguments: %v", err)
		}
		messages = append(messages, PromptMessage{message.Role, expr.Text(text)})
	}
	return messages, nil
}

// promptCollisions finds published names, RULESET_PROMPT, that two rule sets would share.
func promptCollisions(c *Snapshot, sets []*ruleset.RuleSet) (problems ruleset.Problems) {
	others, taken := c.Sets(), map[string]bool{}
	for _, rs := range sets {
		delete(others, rs.Name)
	}
	for _, rs := range others {
		for _, prompt := range rs.Prompts {
			taken[prompt.Name] = true
		}
	}
	for _, rs := range sets {
		for _, prompt := range rs.Prompts {
			if taken[prompt.Name] {
				problems = append(problems, problemIn(rs, "another rule set already has a prompt that is published as %q", prompt.Name))
			}
			taken[prompt.Name] = true
		}
	}
	return problems
}
