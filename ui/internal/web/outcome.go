package web

import (
	"errors"
	"math"
	"net/http"
	"strconv"

	"github.com/fermata/fermata/internal/core/quorum"
	"github.com/fermata/fermata/workflow/fault"
)

// A Tone colours a notice or an outcome. Its value is a class in the stylesheet.
type Tone string

// The tones.
const (
	Neutral Tone = "neutral"
	Info    Tone = "info"
	Success Tone = "success"
	Warning Tone = "warning"
	Danger  Tone = "danger"
)

// An Outcome is a page that says one thing and asks nothing.
type Outcome struct {
	Tone        Tone
	Icon        Glyph
	Title, Text string
}

// The outcomes of a request that reaches no page.
var (
	NoSuchPage      = Outcome{Neutral, SearchGlyph, "Page not found", "There is nothing at this address. Check that all of it was copied."}
	fromAnotherSite = Outcome{
		Danger, LockGlyph, "This was sent from another site", "Nothing was stored. Open the link itself and answer there.",
	}
)

var refusals = map[fault.Code]Outcome{
	fault.NotFound: {
		Neutral, SearchGlyph, "This link is not valid",
		"Check that all of it was copied. If it was, it may have been replaced: ask the sender for a new one.",
	},
	fault.UsedUp: {
		Neutral, CheckGlyph, "This form has already been answered",
		"The link is used up and takes no more answers. There is nothing left to do here.",
	},
	fault.Expired: {
		Warning, ClockGlyph, "This link has expired",
		"The time to answer has passed. If an answer is still needed, ask the sender for a new link.",
	},
	fault.Cancelled: {Neutral, StopGlyph, "This request was cancelled", "No answer is needed any more. You can close this page."},
	fault.SignInRequired: {
		Info, LockGlyph, "Sign in to answer",
		"Only a person who has signed in can answer this form. Sign in, then open the link again.",
	},
	fault.NotAssignee: {
		Warning, LockGlyph, "This form is for someone else", "The address that you are signed in with may not answer it.",
	},
	fault.Excluded: {
		Warning, LockGlyph, "Someone else must answer this",
		"You started this request or are excluded from deciding it, so it waits for another assignee.",
	},
	fault.AlreadyAnswered: {
		Success, CheckGlyph, "You have already answered", "Your answer is recorded. The form is waiting for the other assignees.",
	},
	fault.KeyReused: {
		Warning, AlertGlyph, "An answer was already sent from this page",
		"The first answer stands, and this one was not stored. To give another, open the link again.",
	},
	fault.Unavailable: {
		Warning, ClockGlyph, "Temporarily unavailable", "The server cannot take this right now. Try again in a moment.",
	},
	fault.Internal: {
		Danger, AlertGlyph, "Something went wrong",
		"The server could not finish this. Try again, and tell the sender if it keeps happening.",
	},
}

// Explain words a refusal for a person; the engine's hints are written for programs.
func Explain(refusal *fault.Error) Outcome {
	switch {
	case errors.Is(refusal, quorum.ErrOwnVeto):
		return Outcome{Neutral, StopGlyph, "Your veto closed this form", "It takes no more answers. There is nothing left to do here."}
	case errors.Is(refusal, quorum.ErrVetoed):
		return Outcome{
			Warning, StopGlyph, "This form was closed by a veto", "One of the people asked vetoed it, so it takes no more answers.",
		}
	}
	if known, ok := refusals[refusal.Code]; ok {
		return known
	}
	if refusal.Code == fault.Held {
		return Outcome{
			Warning, ClockGlyph, "On hold",
			Sentence(refusal.Message) + " Ask whoever runs the server to release it, then load this page again. Nothing was stored.",
		}
	}
	title := "This could not be accepted"
	if refusal.Code == fault.TooLarge {
		title = "This is too large"
	}
	return Outcome{Danger, AlertGlyph, title, Sentence(refusal.Message) + " Nothing was stored."}
}

// Refuse answers with the plain page for an error.
func (s *Site) Refuse(w http.ResponseWriter, r *http.Request, err error) {
	refusal := s.Report(w, r, err)
	s.Render(w, r, refusal.Status(), OutcomePage(Explain(refusal)))
}

// Report logs a failure of the server, by its route since the path may hold a token, and sets Retry-After.
func (s *Site) Report(w http.ResponseWriter, r *http.Request, err error) *fault.Error {
	refusal := fault.From(err)
	if refusal.Status() >= http.StatusInternalServerError && refusal.Code != fault.Held && r.Context().Err() == nil {
		s.Logger.Error("page failed", "route", r.Pattern, "error", refusal.Message, "cause", refusal.Unwrap())
	}
	if refusal.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(refusal.RetryAfter.Seconds()))))
	}
	return refusal
}
