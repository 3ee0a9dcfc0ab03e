// Package catalog keeps the published rule sets, each of their versions, and the actions that they can use.
package catalog

import (
	"context"
	"maps"
	"slices"

	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/workflow/effect"
	"github.com/fermata/fermata/workflow/ruleset"
)

// A Service is safe for concurrent use once it has loaded.
type Service struct {
	*host.Host
	listener Listener
	actions  map[string]effect.Action
	specs    []ruleset.EffectSpec

	reader         catalogReader
	compiled       compiledSets
	catalogChanged host.Signal
}

// New returns a Service that is of use after [Service.Load]. listener may be nil.
func New(h *host.Host, listener Listener) *Service { return &Service{Host: h, listener: listener} }

// Load reads the catalog, given the outbound actions by name.
func (svc *Service) Load(ctx context.Context, actions map[string]effect.Action) error {
	svc.actions, svc.specs = actions, SpecsOf(actions)
	_, err := svc.Current(ctx)
	return err
}

// SpecsOf describes actions to the parser, in the order of their names.
func SpecsOf(actions map[string]effect.Action) (specs []ruleset.EffectSpec) {
	for _, name := range slices.Sorted(maps.Keys(actions)) {
		specs = append(specs, actions[name].EffectSpec)
	}
	return specs
}
