package triggers

import (
	"cmp"
	"context"
	"maps"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/effect"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

// An occurrence is something that may set off a trigger.
type occurrence struct {
	// source is cron, webhook or nats.
	source string
	// values are what the trigger's expressions see beside now and vars.
	values expr.Values
	// id tells a repeat, unless the trigger has an id of its own. It may be empty.
	id string
}

// hops counts the runs that led to the occurrence. A header that is no count is none.
func (o occurrence) hops() int {
	headers, _ := o.values["headers"].(map[string]any)
	hops, _ := strconv.ParseUint(expr.Text(headers[strings.ToLower(effect.HopsHeader)]), 10, 16)
	return int(hops)
}

// fire starts a run for an occurrence, unless it has one, and returns the run's
// id. That is zero if the trigger's condition does not hold.
// The run is of the trigger's own version, even if another has been published since.
func (svc *Service) fire(ctx context.Context, en *catalog.Entry, t *ruleset.Trigger, o occurrence) (uuid.UUID, error) {
	rs := en.Set
	f, err := svc.readOccurrence(ctx, rs, t, o)
	if err != nil {
		if ctx.Err() != nil {
			return uuid.Nil, journal.Refusal(ctx.Err())
		}
		return uuid.Nil, fault.New(fault.InvalidValues, "the trigger at line %d of %s fails: %v", t.Line, rs.Name, err)
	}
	if f == nil {
		return uuid.Nil, nil
	}
	return svc.runs.StartFor(ctx, f.by, o.hops(), en, f.inputs, f.id)
}

// transient reports whether fire failed through the server's fault, so that it may succeed later.
func transient(err error) bool {
	code := fault.From(err).Code
	return code == fault.Unavailable || code == fault.Internal
}

// A firing is what a trigger makes of an occurrence.
type firing struct {
	id     uuid.UUID
	by     access.Actor
	inputs map[string]any
}

func (svc *Service) readOccurrence(ctx context.Context, rs *ruleset.RuleSet, t *ruleset.Trigger, o occurrence) (*firing, error) {
	ctx, cancel := context.WithTimeout(ctx, rs.Timeout)
	defer cancel()
	vars := map[string]any{}
	for name, value := range svc.Vars {
		vars[name] = value
	}
	scope := expr.Values{"now": journal.Now(), "vars": vars}
	maps.Copy(scope, o.values)
	if t.When != nil {
		if holds, err := t.When.Bool(ctx, scope); err != nil || !holds {
			return nil, err
		}
	}
	var id string
	if t.ID != nil {
		var err error
		if id, err = t.ID.Identity(ctx, scope); err != nil {
			return nil, err
		}
	}
	var starter, inputs any
	for _, part := range []struct {
		template *expr.Template
		into     *any
	}{{t.StartedBy, &starter}, {t.Inputs, &inputs}} {
		if part.template == nil {
			continue
		}
		var err error
		if *part.into, err = part.template.Eval(ctx, scope); err != nil {
			return nil, err
		}
	}
	f := &firing{by: access.Actor{Kind: access.KindTrigger, Name: o.source}}
	f.inputs, _ = inputs.(map[string]any)
	if text := cmp.Or(id, o.id); text != "" {
		f.id = host.DerivedID(o.source, rs.Name, text)
	}
	if t.StartedBy != nil {
		var err error
		// Going on without the address would let that person approve their own request.
		if f.by.Email, err = access.ParseEmail(expr.Text(starter)); err != nil {
			return nil, fault.New(fault.InvalidValues, "started_by is not an e-mail address")
		}
	}
	return f, nil
}
