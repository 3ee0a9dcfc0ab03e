package server

import (
	"context"
	"sync"

	"github.com/fermata/fermata/internal/base/relay"
	"github.com/fermata/fermata/internal/server/broker"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/workflow/access"
)

// Subject matches the events of one rule set, or of all for "".
func Subject(ruleset string) string {
	if ruleset == "" {
		return relay.Subjects
	}
	return "fermata.events." + ruleset + ".>"
}

// A natsGate turns a token into what it may do on the embedded NATS server.
type natsGate struct {
	engine *services.All

	mu sync.Mutex
	// ended is by token id. Connections share a watch, since nothing says when one has left.
	ended map[string]<-chan struct{}
}

func (g *natsGate) authenticate(token string) (broker.Access, bool) {
	p, err := g.engine.Identity.Authenticate(context.Background(), token)
	switch {
	case err != nil || !p.Has(p.Grant.Logs, access.Read):
		return broker.Access{}, false
	case p.IsAdmin():
		return broker.Access{Admin: true}, true
	}
	var subjects []string
	if p.Grant.AllRulesets {
		subjects = []string{relay.Subjects}
	}
	for _, name := range p.Grant.Rulesets {
		subjects = append(subjects, Subject(name))
	}
	return broker.Access{Subjects: subjects, Ended: g.watch(p)}, true
}

func (g *natsGate) watch(p access.Principal) <-chan struct{} {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.ended[p.ID] == nil {
		valid, release := g.engine.Identity.WhileValid(context.Background(), p)
		g.ended[p.ID] = valid.Done()
		context.AfterFunc(valid, func() {
			release()
			g.mu.Lock()
			defer g.mu.Unlock()
			delete(g.ended, p.ID)
		})
	}
	return g.ended[p.ID]
}
