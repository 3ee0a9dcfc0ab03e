package run

import (
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/fermata/fermata/workflow/access"
)

// A Status says where a run stands.
type Status string

// The statuses. The last five are ends.
const (
	StatusRunning   Status = "running"
	StatusPaused    Status = "paused"
	StatusWaiting   Status = "waiting"
	StatusCompleted Status = "completed"
	StatusFailed    Status = "failed"
	StatusExpired   Status = "expired"
	StatusCancelled Status = "cancelled"
	StatusTimedOut  Status = "timed_out"
)

// Ended reports whether the run has finished.
func (s Status) Ended() bool { return s != StatusRunning && s != StatusPaused && s != StatusWaiting }

// Limits on a run.
const (
	MaxContextBytes = 512 << 10
	MaxDepth        = 16
	MaxActions      = 100_000
	MaxOpenLinks    = 100
	MaxAttachments  = 1000
)

// State is a run as its events leave it. A State with only an ID has not started.
type State struct {
	ID uuid.UUID
	Origin
	StartedAt time.Time
	Status    Status
	// Frames is the stack of rule sets, outermost first.
	Frames []*Frame
	// Actions counts those since the last pause.
	Actions   int
	Submitted *Submitted
	// Vars are the values last recorded as read.
	Vars map[string]string

	// Forms holds every pause, by its number less one; open numbers those whose link works.
	Forms []*Form
	open  []int
	// Pause is the form that the run is stopped at, or 0.
	Pause int
	// Until is the end of the wait that the run is stopped at.
	Until time.Time
	// Forks are later uses of links whose runs are not yet known to exist.
	Forks []Fork

	// Effects are the intents without a final result, oldest first.
	Effects    []*Effect
	lastEffect int
	// Awaiting is the effect that the run is stopped at, or 0.
	Awaiting int
	// failed is the effect that failed the run, and caught the latest failure of each on_error: a retry needs both.
	failed failedCall
	caught map[handlerPlace]*caughtFailure
	// sent holds the latest secrets that effects have carried outside.
	sent []string

	Granted     []Granted
	Attachments []File
	Warnings    []string
	Outputs     map[string]any
	Failure     *Failure
}

// An Origin is what a run is pinned to at its start.
type Origin struct {
	Ruleset string `json:"ruleset" show:"all"`
	Version string `json:"version" show:"all"`
	// Versions pins every other rule set that the run can call.
	Versions  map[string]string `json:"versions,omitempty" show:"all"`
	StartedBy access.Actor      `json:"by" show:"all"`
	// Request is a digest of the inputs, kept for runs whose start can be repeated.
	Request string `json:"request,omitempty"`
	// LinkedFrom is the run whose many-use link started this one.
	LinkedFrom uuid.UUID `json:"linked_from,omitzero" show:"all"`
	// Hops counts the runs that led to this one, each setting off a trigger of the next.
	Hops int `json:"hops,omitempty"`
}

// Submitted describes the latest answer.
type Submitted struct {
	By access.Actor `json:"by"`
	At time.Time    `json:"at"`
}

// Started reports whether the run has any event.
func (s *State) Started() bool { return s.Status != "" }

// Apply advances the state by one event of a commit made at the given time.
func (s *State) Apply(e Event, at time.Time) { e.apply(s, at) }

// Due returns when the run next needs a [Tick], or false if it needs none.
// Effects have times of their own.
func (s *State) Due() (due time.Time, ok bool) {
	if s.runnable() || len(s.Forks) > 0 {
		return s.StartedAt, true
	}
	consider := func(t time.Time) {
		if !t.IsZero() && (!ok || t.Before(due)) {
			due, ok = t, true
		}
	}
	consider(s.Until)
	for _, f := range s.OpenForms() {
		consider(f.ExpiresAt)
		if f.Pause == s.Pause {
			consider(f.RemindAt)
			consider(f.EscalateAt)
		}
	}
	return due, ok
}

func (s *State) runnable() bool { return s.Status == StatusRunning && s.Awaiting == 0 }

func (s *State) top() *Frame { return s.Frames[len(s.Frames)-1] }

// resume leaves a pause or a wait with a whole budget.
func (s *State) resume() {
	s.Status, s.Pause, s.Until, s.Actions = StatusRunning, 0, time.Time{}, 0
	for _, f := range s.Frames {
		f.Spent = 0
	}
}

// warn keeps the latest few.
func (s *State) warn(warning string) {
	const kept = 10
	s.Warnings = append(slices.DeleteFunc(s.Warnings, func(w string) bool { return w == warning }), warning)
	s.Warnings = s.Warnings[max(0, len(s.Warnings)-kept):]
}
