package runs

import (
	"context"

	"github.com/google/uuid"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/base/permit"
	"github.com/fermata/fermata/internal/core/dryrun"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// Recording is nil for a run that has no events.
func (svc *Service) Recording(ctx context.Context, id uuid.UUID) (recording *dryrun.Recording, err error) {
	err = svc.Journal.Replay(ctx, journal.RunStream(id), 0, func(c eventlog.Commit) (bool, error) {
		for _, stored := range c.Events {
			event, err := run.Decode(stored.Type, stored.Data)
			if started, first := event.(*run.Started); first {
				recording = dryrun.NewRecording(&run.State{ID: id})
				recording.Rulesets, err = svc.catalog.Pinned(ctx, started.Origin)
			}
			if err != nil || recording == nil {
				return false, err
			}
			recording.Add(event, c.Time)
		}
		return true, nil
	})
	return recording, err
}

// RunAsTest writes a stored run as one item of its rule set's tests, in YAML. It holds unexposed values, so it is for administrators.
func (svc *Service) RunAsTest(ctx context.Context, p access.Principal, runID, name string) (string, error) {
	if err := permit.Admin(p, "save a run as a test"); err != nil {
		return "", err
	}
	r, err := svc.holdRun(ctx, p, runID)
	if err != nil {
		return "", err
	}
	defer r.release()
	recording, err := svc.Recording(ctx, r.id)
	switch {
	case err != nil:
		return "", err
	case recording == nil:
		return "", errNoSuchRun()
	case name == "":
		name = "run " + r.id.String()
	}
	test, err := recording.AsTest(ctx, name)
	if err != nil {
		return "", fault.New(fault.Conflict, "%v", err).WithHint("Choose another run.")
	}
	return test, nil
}
