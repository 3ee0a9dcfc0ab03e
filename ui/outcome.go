package ui

import (
	"errors"
	"math"
	"net/http"
	"strconv"

	"github.com/fermata/fermata/internal/core/quorum"
	"github.com/fermata/fermata/workflow/fault"
)

// A tone colours a notice or an outcome. Its value is a class in the stylesheet.
type tone string

const (
	neutral tone = "neutral"
	info    tone = "info"
	success tone = "success"
	warning tone = "warning"
	danger  tone = "danger"
)

// An outcome is a page that says one thing and asks nothing.
type outcome struct {
	tone        tone
	icon        glyph
	title, text string
}

var (
	noSuchPage      = outcome{neutral, searchGlyph, "Page not found", "There is nothing at this address. Check that all of it was copied."}
	fromAnotherSite = outcome{danger, lockGlyph, "This was sent from another site", "Nothing was stored. Open the link itself and answer there."}
)

var refusals = map[fault.Code]outcome{
	fault.NotFound:        {neutral, searchGlyph, "This link is not valid", "Check that all of it was copied. If it was, it may have been replaced: ask the sender for a new one."},
	fault.UsedUp:          {neutral, checkGlyph, "This form has already been answered", "The link is used up and takes no more answers. There is nothing left to do here."},
	fault.Expired:         {warning, clockGlyph, "This link has expired", "The time to answer has passed. If an answer is still needed, ask the sender for a new link."},
	fault.Cancelled:       {neutral, stopGlyph, "This request was cancelled", "No answer is needed any more. You can close this page."},
	fault.SignInRequired:  {info, lockGlyph, "Sign in to answer", "Only a person who has signed in can answer this form. Sign in, then open the link again."},
	fault.NotAssignee:     {warning, lockGlyph, "This form is for someone else", "The address that you are signed in with may not answer it."},
	fault.Excluded:        {warning, lockGlyph, "Someone else must answer this", "You started this request or are excluded from deciding it, so it waits for another assignee."},
	fault.AlreadyAnswered: {success, checkGlyph, "You have already answered", "Your answer is recorded. The form is waiting for the other assignees."},
	fault.KeyReused:       {warning, alertGlyph, "An answer was already sent from this page", "The first answer stands, and this one was not stored. To give another, open the link again."},
	fault.Unavailable:     {warning, clockGlyph, "Temporarily unavailable", "The server cannot take this right now. Try again in a moment."},
	fault.Internal:        {danger, alertGlyph, "Something went wrong", "The server could not finish this. Try again, and tell the sender if it keeps happening."},
}

// explain words a refusal for a person; the engine's hints are written for programs.
func explain(refusal *fault.Error) outcome {
	switch {
	case errors.Is(refusal, quorum.ErrOwnVeto):
		return outcome{neutral, stopGlyph, "Your veto closed this form", "It takes no more answers. There is nothing left to do here."}
	case errors.Is(refusal, quorum.ErrVetoed):
		return outcome{warning, stopGlyph, "This form was closed by a veto", "One of the people asked vetoed it, so it takes no more answers."}
	}
	if known, ok := refusals[refusal.Code]; ok {
		return known
	}
	if refusal.Code == fault.Held {
		return outcome{warning, clockGlyph, "On hold", sentence(refusal.Message) + " Ask whoever runs the server to release it, then load this page again. Nothing was stored."}
	}
	title := "This could not be accepted"
	if refusal.Code == fault.TooLarge {
		title = "This is too large"
	}
	return outcome{danger, alertGlyph, title, sentence(refusal.Message) + " Nothing was stored."}
}

// refuse answers with the plain page for an error.
func (s *site) refuse(w http.ResponseWriter, r *http.Request, err error) {
	refusal := s.report(w, r, err)
	s.render(w, r, refusal.Status(), outcomePage(explain(refusal)))
}

// report logs a failure of the server, by its route since the path may hold a token, and sets Retry-After.
func (s *site) report(w http.ResponseWriter, r *http.Request, err error) *fault.Error {
	refusal := fault.From(err)
	if refusal.Status() >= http.StatusInternalServerError && refusal.Code != fault.Held && r.Context().Err() == nil {
		s.engine.Logger().Error("page failed", "route", r.Pattern, "error", refusal.Message, "cause", refusal.Unwrap())
	}
	if refusal.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(refusal.RetryAfter.Seconds()))))
	}
	return refusal
}
