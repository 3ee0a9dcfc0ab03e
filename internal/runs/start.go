package runs

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/base/permit"
	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

const maxKeyBytes = 1024

// A StartRequest asks for a run.
type StartRequest struct {
	Ruleset string
	// Inputs may hold any values that have a JSON form.
	Inputs map[string]any
	// IdempotencyKey makes a repeat by the same caller return the first run.
	IdempotencyKey string
	// NoWait returns as soon as the run is recorded.
	NoWait bool
}

// A launch is a start that is ready to be committed.
type launch struct {
	id       uuid.UUID
	start    run.Start
	rulesets map[string]*ruleset.RuleSet
	contents [][]byte
	// keyed means that id comes from the rule set's key, so anyone's start may have made the run.
	keyed bool
}

// Start starts a run, and returns when it pauses, waits or ends, or after 50 s as running.
func (svc *Service) Start(ctx context.Context, p access.Principal, request StartRequest) (Result, error) {
	result, err := svc.start(ctx, p, request)
	if errors.Is(err, eventlog.ErrErased) {
		err = fault.New(fault.Conflict, "the run with this key has ended and was erased").WithHint("Use another key.")
	}
	return result, err
}

func (svc *Service) start(ctx context.Context, p access.Principal, request StartRequest) (Result, error) {
	switch {
	case !p.Reaches(request.Ruleset):
		return Result{}, svc.catalog.Latest().NoSuchRuleset(p, request.Ruleset)
	case !p.CanStart(request.Ruleset):
		return Result{}, fault.New(fault.Forbidden, "this token's tools do not include starting %s", request.Ruleset)
	case len(request.IdempotencyKey) > maxKeyBytes:
		return Result{}, fault.New(fault.TooLarge, "an idempotency key has at most %d bytes", maxKeyBytes)
	}
	inputs, err := ownValues(request.Inputs)
	if err != nil {
		return Result{}, err
	}
	patience := maxWait
	if request.NoWait {
		patience = 0
	}
	var id uuid.UUID
	var digest string
	call := callIn(ctx)
	if request.IdempotencyKey != "" {
		id = host.DerivedID("idempotency", request.Ruleset, permit.Key(p), request.IdempotencyKey)
		digest = host.DigestOf(expr.Text(inputs))
	} else if call != nil {
		id, digest = call.deed.Run, call.deed.String()
	}
	// A repeat is answered even if the rule set has since changed or gone.
	if request.IdempotencyKey != "" || call != nil && call.Joined() {
		if result, err := svc.rejoin(ctx, p, id, digest, patience); err != nil || result.RunID != "" {
			return result, err
		}
	}
	en, err := svc.catalog.Entry(ctx, p, request.Ruleset)
	if err != nil {
		return Result{}, err
	}
	l, err := svc.plan(ctx, p, en, inputs, id)
	if err != nil {
		return Result{}, err
	}
	l.start.Request = digest
	return svc.launchAndSettle(ctx, p, l, patience)
}

// rejoin returns the result of an earlier start, or the zero result if there was none.
func (svc *Service) rejoin(ctx context.Context, p access.Principal, id uuid.UUID, digest string, patience time.Duration) (Result, error) {
	r, err := svc.hold(ctx, id)
	if err != nil {
		return Result{}, err
	}
	defer r.release()
	switch {
	case !r.state.Started():
		return Result{}, nil
	case r.state.Request != digest:
		return Result{}, errKeyReused()
	}
	return r.settle(ctx, p, patience, stopped)
}

func errKeyReused() error {
	return fault.New(fault.KeyReused, "this idempotency key was already used with other inputs")
}

// plan checks a start against a rule set. The run gets the given id,
// unless the rule set has a key or the id is zero.
func (svc *Service) plan(
	ctx context.Context,
	p access.Principal,
	entry *catalog.Entry,
	inputs map[string]any,
	id uuid.UUID,
) (launch, error) {
	err := entry.Unstartable()
	if err != nil {
		return launch{}, err
	}
	l := launch{id: id, rulesets: entry.Closure}
	l.start.Origin = run.Origin{Ruleset: entry.Set.Name, Version: entry.Set.Version, Versions: entry.Callees, StartedBy: p.Actor}
	if inputs, l.contents, err = svc.files.AdmitFiles(ctx, entry.Set.Inputs, inputs); err == nil {
		l.start.Inputs, err = entry.Set.Inputs.Validate(ctx, inputs, nil)
	}
	if err != nil {
		return launch{}, fault.From(err)
	}
	if l.keyed = entry.Set.Key != nil; l.keyed {
		l.id, err = keyedID(ctx, entry.Set, l.start.Inputs)
	} else if id == uuid.Nil {
		l.id, err = uuid.NewV7()
	}
	return l, err
}

func keyedID(ctx context.Context, rs *ruleset.RuleSet, inputs map[string]any) (uuid.UUID, error) {
	ctx, cancel := context.WithTimeout(ctx, rs.Timeout)
	defer cancel()
	key, err := rs.Key.Identity(ctx, expr.Values(inputs))
	switch {
	case err != nil:
		return uuid.Nil, fault.New(fault.InvalidValues, "the rule set's key fails on these inputs: %v", err)
	case key == "":
		return uuid.Nil, fault.New(fault.InvalidValues, "the rule set's key is empty for these inputs, so it tells this run from no other").
			WithHint("Give the inputs that the key is made from.")
	}
	return host.DerivedID("key", rs.Name, key), nil
}

// holdLaunched starts a run unless it exists, and reports which.
func (svc *Service) holdLaunched(ctx context.Context, l launch) (r *liveRun, existed bool, err error) {
	if r, err = svc.hold(ctx, l.id); err != nil {
		return nil, false, err
	}
	err = r.change(ctx, func() (proposal, error) {
		if existed = r.state.Started(); existed {
			return proposal{}, nil
		}
		r.rulesets = l.rulesets
		return proposal{l.start, l.contents}, nil
	})
	if err != nil {
		r.forget()
		r.release()
		return nil, false, err
	}
	return r, existed, nil
}

func (svc *Service) launchAndSettle(ctx context.Context, p access.Principal, l launch, patience time.Duration) (Result, error) {
	r, existed, err := svc.holdLaunched(ctx, l)
	if err != nil {
		return Result{}, err
	}
	defer r.release()
	switch {
	case existed && l.keyed && !r.readableBy(p):
		return Result{}, fault.New(fault.Conflict, "someone else has already started a run with this key").
			WithHint("Ask an administrator about that run.")
	case existed && !l.keyed && r.state.Request != l.start.Request:
		return Result{}, errKeyReused()
	}
	return r.settle(ctx, p, patience, stopped)
}

// StartFor starts a run for a trigger, unless one has that id, and does not wait for it. hops counts the runs that led to it.
func (svc *Service) StartFor(
	ctx context.Context,
	by access.Actor,
	hops int,
	en *catalog.Entry,
	inputs map[string]any,
	id uuid.UUID,
) (uuid.UUID, error) {
	l, err := svc.plan(ctx, access.Operator(), en, inputs, id) // a trigger reaches its own rule set, and has no other right
	if err != nil {
		return uuid.Nil, err
	}
	l.start.StartedBy, l.start.Hops = by, hops
	r, _, err := svc.holdLaunched(ctx, l)
	if errors.Is(err, eventlog.ErrErased) { // a repeat, of a run that is gone
		return l.id, nil
	}
	if err != nil {
		return uuid.Nil, err
	}
	r.release()
	return l.id, nil
}
