package mcp

import (
	"reflect"
	"sync"

	"github.com/fermata/fermata/workflow/access"
)

// published is what a server has told the SDK to offer.
type published struct {
	mu sync.Mutex
	// outdated is closed once the engine's catalog differs. It is nil at first.
	outdated                  <-chan struct{}
	tools, prompts, templates offers
}

// offers maps a name to what stands behind it.
type offers map[string]offer

type offer struct {
	version string
	add     func()
}

// update changes only what differs, since each change notifies every client.
func (current *offers) update(wanted offers, remove func(names ...string)) {
	for name := range *current {
		if _, stays := wanted[name]; !stays {
			remove(name)
		}
	}
	for name, o := range wanted {
		if old, had := (*current)[name]; !had || old.version != o.version {
			o.add()
		}
	}
	*current = wanted
}

// refresh brings the lists up to date with the engine and, if p is not nil, with
// a newer reading of the principal.
func (s *server) refresh(p *access.Principal) {
	c := &s.catalog
	c.mu.Lock()
	defer c.mu.Unlock()
	same := p == nil || reflect.DeepEqual(p, s.principal.Load())
	if !same {
		s.principal.Store(p)
	}
	select {
	case <-c.outdated:
	default:
		if same && c.outdated != nil {
			return
		}
	}
	c.outdated = s.engine.Catalog.Changed()

	tools := s.builtInTools()
	for _, action := range s.engine.Catalog.Actions(s.who()) {
		tools[access.ActionToolPrefix+action.Name] = offer{add: func() { s.addTool(actionTool(action)) }}
	}
	for _, rs := range s.engine.Catalog.Callable(s.who()) {
		tools[rs.Name] = offer{rs.Version, func() { s.addTool(rulesetTool(rs)) }}
	}
	c.tools.update(tools, s.sdk.RemoveTools)
	c.prompts.update(s.offerReview(s.prompts()), s.sdk.RemovePrompts)
	c.templates.update(s.templates(), s.sdk.RemoveResourceTemplates)
}

func (s *server) builtInTools() offers {
	tools := offers{}
	for _, t := range builtIn {
		if s.who().CanUse(t.name) {
			tools[t.name] = offer{add: func() { s.addTool(t) }}
		}
	}
	return tools
}

// follow keeps clients told of changes until the server's life ends.
func (s *server) follow() {
	catalog, files := s.engine.Catalog.Changed(), s.engine.Files.Changed()
	for {
		s.refresh(nil)
		select {
		case <-s.ctx.Done():
			return
		case <-catalog:
			catalog = s.engine.Catalog.Changed()
			s.announceResources(rulesetResource)
		case <-files:
			files = s.engine.Files.Changed()
			s.announceResources(storageResource, contextResource)
		}
	}
}

// announceResources tells clients that the list of resources has changed, if it
// holds any of these kinds. The SDK says so only when something is added to it.
func (s *server) announceResources(kinds ...*resource) {
	s.catalog.mu.Lock()
	defer s.catalog.mu.Unlock()
	for _, kind := range kinds {
		if o, offered := s.catalog.templates[kind.template]; offered {
			o.add()
		}
	}
}
