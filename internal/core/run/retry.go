package run

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/fermata/fermata/internal/core/look"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

func init() {
	defineEvent[*Retried]("run.retried", Wording{look.Info, look.Play, "Retried by *{by}*", ""})
}

// Retry resumes a run that failed or timed out, at the action where it did. If that is a fail
// in an on_error, the run goes back to the action that the on_error caught, as it stood then.
type Retry struct{ By access.Actor }

func (c Retry) decide(d *decision) error {
	switch {
	case d.Status != StatusFailed && d.Status != StatusTimedOut:
		return fault.New(fault.Conflict, "only a run that failed or timed out can be retried, and this one is %s", d.Status)
	case d.env.Stored.full():
		return fault.New(fault.TooLarge, "%s", tooLong().Message).WithHint("Start another run.")
	}
	d.emit(&Retried{By: c.By, Back: d.causeOf(d.Failure) != nil})
	return nil
}

// Retried records a [Retry].
type Retried struct {
	By access.Actor `json:"by" show:"all"`
	// Back means that the run went back to a caught failure.
	Back bool `json:"back,omitempty"`
}

func (e *Retried) apply(s *State, _ time.Time) {
	if e.Back {
		cause := s.causeOf(s.Failure)
		s.Frames, s.failed, s.Submitted = cloneFrames(cause.frames), cause.failed, cause.submitted
	}
	s.resume()
	s.Failure = nil
}

// A failedCall is an effect that failed for good. Its key is used again only at the same step.
type failedCall struct {
	key  int
	tag  string
	step string
}

// currentStep tells one performance of an action from every other in the run.
func (s *State) currentStep() string {
	var b strings.Builder
	for _, f := range s.Frames {
		rounds := map[string]int{}
		for path, l := range f.Locals {
			rounds[path] = l.Index
		}
		fmt.Fprintln(&b, f.At, rounds) // which sorts the map
	}
	return b.String()
}

// tagOf is a short digest of where an action is performed: in which calls, and in which round of each loop.
func (s *State) tagOf(a *ruleset.Action) string {
	digest := sha256.New()
	for _, f := range s.Frames {
		fmt.Fprintln(digest, f.Ruleset, f.At)
		for _, path := range slices.Sorted(maps.Keys(f.Locals)) {
			if round := f.Locals[path].Index; round > 0 {
				fmt.Fprintln(digest, path, round)
			}
		}
	}
	fmt.Fprintln(digest, a.Path)
	return hex.EncodeToString(digest.Sum(nil)[:4])
}

// repeatsFailedCall reports whether the current action had an idempotency key before a retry.
func (s *State) repeatsFailedCall() bool {
	return s.failed.key != 0 && s.failed.step == s.currentStep()
}

// A handlerPlace names an on_error. Format 1 recorded no path.
type handlerPlace struct {
	depth int
	path  string
}

// A caughtFailure is the run as it stood when an on_error took over.
type caughtFailure struct {
	frames    []*Frame
	failed    failedCall
	submitted *Submitted
}

// causeOf returns what led to a failure that is a fail in an on_error, or nil.
func (s *State) causeOf(f *Failure) *caughtFailure {
	at, depth := s.top().At, len(s.Frames)-1
	end := strings.LastIndex(at, "."+string(ruleset.BranchOnError)+".")
	if f.Code != codeFailed || s.failed.key != 0 || end < 0 {
		return nil
	}
	return cmp.Or(s.caught[handlerPlace{depth, at[:end]}], s.caught[handlerPlace{depth, ""}])
}

// noteCaught comes before the frames above the handler end.
func (s *State) noteCaught(e *Caught) {
	place := handlerPlace{e.Depth, e.At}
	if e.Position == nil && s.failed.key == 0 { // format 1 placed only the failure of an effect
		delete(s.caught, place)
		return
	}
	cause := s.causeOf(e.Error)
	if cause == nil {
		cause = &caughtFailure{cloneFrames(s.Frames), s.failed, s.Submitted}
	}
	if s.caught == nil {
		s.caught = map[handlerPlace]*caughtFailure{}
	}
	s.caught[place] = cause
}
