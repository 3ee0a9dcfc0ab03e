package run

import (
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

// A Form is one pause of a run, for a person or, if Machine, for a callback.
type Form struct {
	Terms
	Machine bool
	// Ruleset and At locate the action that opened it.
	Ruleset, At string
	Uses        int
	// Closed is empty while the link works, and then the refusal that it gets.
	Closed fault.Code
	// Held is set from a restore until the link is released. Its Terms then have no times.
	Held *Hold
	// Answers are those given towards a quorum.
	Answers []Answer
	// HandedOver lists the people who gave the form away.
	HandedOver []string
	// Receipts holds the accepted submissions that had an id, by their key.
	Receipts map[string]Receipt

	// asked are the assignees as they were before the moves, from which a hand-over is undone.
	asked []string
	moves []move
	// vetoed says that the last of Answers closed the form.
	vetoed bool

	// frames is the run as it paused, kept for the later uses of a many-use link.
	frames []*Frame
	// submitted is the answer before this pause.
	submitted *Submitted
}

// A move gives an address a place on a form: that of from or, if from is empty, a new one.
type move struct{ from, to string }

// Terms are the settings of a pause, with their holes filled.
type Terms struct {
	Pause int `json:"pause" show:"all"`
	// Nonce makes the link, together with a key that is not in the log.
	Nonce     string    `json:"nonce"`
	ExpiresAt time.Time `json:"expires_at" show:"all"`
	Into      string    `json:"into,omitempty" show:"all"`

	Title string `json:"title,omitempty" show:"admin"`
	// Description holds the values of the description's holes.
	Description []any          `json:"description,omitempty"`
	Settings    forms.Settings `json:"settings,omitempty"`
	MaxUses     int            `json:"max_uses,omitempty" show:"all"`
	AllowAgents bool           `json:"allow_agents" show:"all"`

	// Findings are the fingerprints of those that a gate asks about.
	Findings []string `json:"findings,omitempty"`

	Assignees []string `json:"assignees,omitempty" show:"admin"`
	// Exclude includes the starter, unless allow_self.
	Exclude     []string      `json:"exclude,omitempty" show:"admin"`
	Quorum      int           `json:"quorum,omitempty" show:"all"`
	RemindEvery time.Duration `json:"remind_every,omitempty"`
	RemindAt    time.Time     `json:"remind_at,omitzero" show:"all"`
	EscalateAt  time.Time     `json:"escalate_at,omitzero" show:"all"`
	EscalateTo  []string      `json:"escalate_to,omitempty" show:"admin"`
}

// An Answer is an accepted submission.
type Answer struct {
	Submitted
	Values map[string]any
}

// A Receipt lets a repeated submission be told from a new one.
type Receipt struct {
	Digest string
	// Run is the linked run that it started, or zero.
	Run uuid.UUID
}

// Form returns a pause by its number, or nil.
func (s *State) Form(pause int) *Form {
	if pause < 1 || pause > len(s.Forms) {
		return nil
	}
	return s.Forms[pause-1]
}

// OpenForms returns the pauses whose links have not been closed, oldest first.
func (s *State) OpenForms() []*Form {
	open := make([]*Form, len(s.open))
	for i, pause := range s.open {
		open[i] = s.Form(pause)
	}
	return open
}

func (s *State) openForm(f *Form) {
	top := s.top()
	f.Ruleset, f.At, f.submitted = top.Ruleset, top.At, s.Submitted
	s.Forms, s.open, s.Pause = append(s.Forms, f), append(s.open, f.Pause), f.Pause
}

func (s *State) closeForm(f *Form, reason fault.Code) {
	f.Closed = reason
	s.open = slices.DeleteFunc(s.open, func(pause int) bool { return pause == f.Pause })
	if reason != fault.UsedUp { // nobody needs to hear of a link that is dead
		s.Effects = slices.DeleteFunc(s.Effects, func(e *Effect) bool { return e.Pause == f.Pause })
	}
}

// UsesLeft is the number of submissions that the link still takes.
func (f *Form) UsesLeft() int { return max(f.MaxUses, f.Quorum) - f.Uses }

// WaitingFor lists the assignees that have not answered.
func (f *Form) WaitingFor() []string {
	return slices.DeleteFunc(slices.Clone(f.Assignees), func(a string) bool { return f.answeredBy(a) || slices.Contains(f.Exclude, a) })
}

func (f *Form) answeredBy(email string) bool {
	return slices.ContainsFunc(f.Answers, func(a Answer) bool { return a.By.Email == email })
}

// Usable returns why the link takes nothing more, or nil. Expiry is judged by
// now, whether or not its timer has fired.
func (f *Form) Usable(now time.Time) error {
	switch {
	case f.Closed == fault.UsedUp:
		return fault.New(fault.UsedUp, "this link has been used")
	case f.Closed == fault.Cancelled:
		return fault.New(fault.Cancelled, "this link was cancelled")
	case f.Held != nil:
		return fault.OnHold("this link")
	case f.Closed == fault.Expired, !now.Before(f.ExpiresAt):
		return fault.New(fault.Expired, "this link expired at %s", f.ExpiresAt.Format(time.RFC3339))
	}
	return nil
}

// Admits returns why p may not answer the form, or nil.
func (f *Form) Admits(p access.Principal) error {
	switch {
	case p.Kind == access.KindAgent && !f.AllowAgents:
		return fault.New(fault.AgentsNotAllowed, "this form must be answered by a person")
	case len(f.Assignees) == 0:
		return nil
	case p.Kind == access.KindLink:
		return fault.New(fault.SignInRequired, "this form is for named people, who must sign in")
	case p.Among(f.Exclude):
		return fault.New(fault.Excluded, "%s may not answer this form, having asked for it or being excluded from it", p.Email)
	case !p.Among(f.Assignees), slices.Contains(f.HandedOver, p.Email):
		return fault.New(fault.NotAssignee, "this form is assigned to someone else")
	case f.answeredBy(p.Email):
		return fault.New(fault.AlreadyAnswered, "%s has already answered this form", p.Email)
	}
	return nil
}

// Step returns the human action that opened the form.
func (f *Form) Step(rulesets map[string]*ruleset.RuleSet) *ruleset.Human {
	a := rulesets[f.Ruleset].Action(f.At)
	if f.Findings != nil {
		return f.gateForm(a)
	}
	return a.Step.(*ruleset.Human)
}

// framesAt returns the stack as it was when an open form paused the run.
func (s *State) framesAt(f *Form) []*Frame {
	if f.frames != nil {
		return f.frames
	}
	return s.Frames
}

// Scope returns what an open form's conditions see. It does not change with s.
func (s *State) Scope(f *Form, env Env) expr.Scope {
	frames := s.framesAt(f)
	frame := *frames[len(frames)-1]
	frame.Context, frame.Locals = maps.Clone(frame.Context), maps.Clone(frame.Locals)
	return s.atPause(f).scopeOf(&frame, &env)
}

// atPause returns what expressions read of a run beside its frame, as it was when f paused it.
func (s *State) atPause(f *Form) *State {
	return &State{ID: s.ID, Origin: s.Origin, Submitted: f.submitted}
}
