// Package fault is the one error type that Fermata shows to callers: a stable
// code, a message that is safe to show, and what to do next.
package fault

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/workflow/ruleset"
)

// A Code names a kind of refusal. Codes never change their meaning.
type Code string

// The codes, in the order of their HTTP statuses.
const (
	Malformed        Code = "malformed"
	Unauthorized     Code = "unauthorized"
	SignInRequired   Code = "sign_in_required"
	Forbidden        Code = "forbidden"
	AgentsNotAllowed Code = "agents_not_allowed"
	NotAssignee      Code = "not_assignee"
	Excluded         Code = "excluded"
	NotFound         Code = "not_found"
	Conflict         Code = "conflict"
	KeyReused        Code = "key_reused"
	AlreadyAnswered  Code = "already_answered"
	Disabled         Code = "disabled"
	Expired          Code = "expired"
	UsedUp           Code = "used_up"
	Cancelled        Code = "cancelled"
	TooLarge         Code = "too_large"
	InvalidValues    Code = "invalid_values"
	InvalidRuleset   Code = "invalid_ruleset"
	RateLimited      Code = "rate_limited"
	Internal         Code = "internal"
	Unavailable      Code = "unavailable"
	Held             Code = "held"
)

var meanings = map[Code]struct {
	status int
	hint   string
}{
	Malformed:        {http.StatusBadRequest, "Correct the request and send it again."},
	Unauthorized:     {http.StatusUnauthorized, "Send a valid token as Authorization: Bearer or X-API-Key."},
	SignInRequired:   {http.StatusUnauthorized, "Open the link in a browser and sign in."},
	Forbidden:        {http.StatusForbidden, "Ask an administrator for access."},
	AgentsNotAllowed: {http.StatusForbidden, "Give the link to a person, then wait for the run to go on."},
	NotAssignee:      {http.StatusForbidden, "Ask one of the people that the form is waiting for."},
	Excluded:         {http.StatusForbidden, "Ask another of the people that the form is waiting for."},
	NotFound:         {http.StatusNotFound, "Check the name, id or link."},
	Conflict:         {http.StatusConflict, "Read the current state before trying again."},
	KeyReused:        {http.StatusConflict, "Use a new key for new content."},
	AlreadyAnswered:  {http.StatusConflict, "Wait for the other assignees."},
	Disabled:         {http.StatusConflict, "Ask an administrator to enable it."},
	Expired:          {http.StatusGone, "Read the run to see how it went on, or start a new one."},
	UsedUp:           {http.StatusGone, "Read the run to see how it went on."},
	Cancelled:        {http.StatusGone, "Start a new run if one is still needed."},
	TooLarge:         {http.StatusRequestEntityTooLarge, "Send less."},
	InvalidValues:    {http.StatusUnprocessableEntity, "Correct the named fields and try again; nothing was stored or used up."},
	InvalidRuleset:   {http.StatusUnprocessableEntity, "Correct the problems and try again; nothing was published."},
	RateLimited:      {http.StatusTooManyRequests, "Wait, then try again."},
	Internal:         {http.StatusInternalServerError, "The server's log has the cause."},
	Unavailable:      {http.StatusServiceUnavailable, "Try again shortly, with the same idempotency key or submission id."},
	Held:             {http.StatusServiceUnavailable, `Ask the operator to release it, with "fermata held release"; then try again.`},
}

// An Error is a refusal or failure. Every exported field is safe to show to the caller.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
	// Fields holds a message for each bad value, by its path.
	Fields   map[string]string `json:"fields,omitempty"`
	Problems ruleset.Problems  `json:"problems,omitempty"`
	// RetryAfter is set when waiting will help.
	RetryAfter time.Duration `json:"-"`

	cause error
}

// New returns an error with the code's usual hint.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...), Hint: meanings[code].hint}
}

// OnHold refuses something that a restore has held. It invites a retry, so that a sender of callbacks does not give up.
func OnHold(what string) *Error {
	e := New(Held, "%s is on hold, because the server was restored from a backup", what)
	e.RetryAfter = time.Minute
	return e
}

// WithHint replaces the hint and returns e.
func (e *Error) WithHint(hint string) *Error {
	e.Hint = hint
	return e
}

// WithCause keeps a cause for the server's log and returns e.
func (e *Error) WithCause(cause error) *Error {
	e.cause = cause
	return e
}

func (e *Error) Error() string { return e.Message }

// Unwrap returns the cause, which is not safe to show.
func (e *Error) Unwrap() error { return e.cause }

// Status is the HTTP status that pages and the API answer with.
func (e *Error) Status() int {
	if meaning, known := meanings[e.Code]; known {
		return meaning.status
	}
	return http.StatusInternalServerError
}

// From returns err, which is not nil, as an Error. Bad values and rule-set
// problems keep their details; any other error is [Internal], with its text hidden.
func From(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	if fields, ok := errors.AsType[forms.Errors](err); ok {
		e := New(InvalidValues, "%v", fields)
		e.Fields = fields
		return e
	}
	if problems, ok := errors.AsType[ruleset.Problems](err); ok {
		e := New(InvalidRuleset, "%v", problems)
		e.Problems = problems
		return e
	}
	return New(Internal, "the server failed").WithCause(err)
}

// Is reports whether err is a refusal with the code.
func Is(err error, code Code) bool { return err != nil && From(err).Code == code }
