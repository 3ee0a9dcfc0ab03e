// Package workflow embeds Fermata's engine in a Go program. The program publishes rule sets, starts runs and answers
// their forms, and may give rule sets actions of its own; see [effect.New].
//
// Every method takes the principal that it acts for, and checks that principal's grant. A refusal is a
// *fault.Error, and stores nothing.
package workflow

import (
	"context"
	"log/slog"
	"time"

	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/effect"
	"github.com/fermata/fermata/workflow/ruleset"
)

// Config describes an [Engine]. Only Dir is required.
type Config struct {
	// Dir is the data folder. It is made if missing, and one engine at a time may use it.
	Dir string
	// BaseURL starts every link. The default is http://127.0.0.1:8420.
	BaseURL string
	// Key, of 32 bytes, signs links. By default one is made in Dir. Changing it ends every link.
	Key []byte
	// Actions are the outbound actions beside save, load and scan. By default there are none; see [effect.Standard].
	Actions []effect.Action
	// Vars and Secrets are what rule sets read as vars.NAME and secrets.NAME.
	Vars, Secrets map[string]string
	// Logger is [slog.Default] if nil.
	Logger *slog.Logger
}

type (
	// A StartRequest asks for a run of Ruleset with Inputs. A repeat with the same IdempotencyKey returns
	// the first run. With NoWait, the start returns as soon as the run is on disk.
	StartRequest = runs.StartRequest
	// A Submission answers a form with Values. A repeat with the same ID counts once.
	Submission = runs.Submission
	// A Result is a run as one caller may see it: its RunID and Status, its Outputs once it
	// has completed, the Form that it is paused at with its URL, and its Error.
	Result = runs.Result
	// A Form is all that is needed to answer: a Title, a Description and Fields.
	Form = runs.Form
	// Published lists the Rulesets that were published, with any Warnings.
	Published = catalog.Published
	// A Status says where a run stands.
	Status = runs.Status
)

// The statuses. The last five are ends.
const (
	Running   = runs.Running
	Paused    = runs.Paused
	Waiting   = runs.Waiting
	Completed = runs.Completed
	Failed    = runs.Failed
	Expired   = runs.Expired
	Cancelled = runs.Cancelled
	TimedOut  = runs.TimedOut
)

// An Engine runs rule sets. It is safe for concurrent use.
type Engine struct{ all *services.All }

// Open starts an engine, which at once goes on with the work that was due or under
// way when the folder was last used. ctx bounds only the opening.
func Open(ctx context.Context, c Config) (*Engine, error) {
	all, err := services.Open(ctx, services.Config{
		Dir: c.Dir, BaseURL: c.BaseURL, Key: c.Key, Actions: c.Actions, Vars: c.Vars, Secrets: c.Secrets, Logger: c.Logger,
	})
	if err != nil {
		return nil, err
	}
	return &Engine{all}, nil
}

// Publish makes rule sets live, all or none. Runs under way keep their versions.
func (e *Engine) Publish(ctx context.Context, p access.Principal, files ...ruleset.File) (Published, error) {
	return e.all.Catalog.Publish(ctx, p, files...)
}

// Start starts a run, and returns when it pauses, waits or ends, or after 50 s as running.
func (e *Engine) Start(ctx context.Context, p access.Principal, request StartRequest) (Result, error) {
	return e.all.Runs.Start(ctx, p, request)
}

// Run returns a run's result. It first waits, for up to 50 s, until the run has ended or has stopped somewhere new.
func (e *Engine) Run(ctx context.Context, p access.Principal, runID string, wait time.Duration) (Result, error) {
	return e.all.Runs.Run(ctx, p, runID, wait)
}

// Form reads the form behind a link. Reading changes nothing.
func (e *Engine) Form(ctx context.Context, p access.Principal, link string) (*Form, error) {
	return e.all.Runs.Form(ctx, p, link)
}

// Submit answers the form behind a link, and waits as [Engine.Start] does.
func (e *Engine) Submit(ctx context.Context, p access.Principal, link string, s Submission) (Result, error) {
	return e.all.Runs.Submit(ctx, p, link, s)
}

// Deliver resumes a run that waits in a receive. The link is all the proof that the caller needs.
func (e *Engine) Deliver(ctx context.Context, link string, body any) error {
	return e.all.Runs.Deliver(ctx, link, body)
}

// Cancel ends a run and closes its links.
func (e *Engine) Cancel(ctx context.Context, p access.Principal, runID string) (Result, error) {
	return e.all.Runs.Cancel(ctx, p, runID)
}

// Retry resumes a run that failed or timed out, at the action where it did, and waits as [Engine.Start] does.
func (e *Engine) Retry(ctx context.Context, p access.Principal, runID string) (Result, error) {
	return e.all.Runs.Retry(ctx, p, runID)
}

// Services is what the handlers of the packages ui, mcp and api take, so that a program can serve them itself.
// Its own methods are no stable interface.
func (e *Engine) Services() *services.All { return e.all }

// Close gives effects in flight a moment to finish, and releases the data folder.
// Those that it cuts off are performed again by the next engine.
func (e *Engine) Close() error { return e.all.Close() }
