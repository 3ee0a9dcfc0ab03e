package triggers

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/nats-io/nats.go"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// A Subscription is a subject that a rule set's NATS triggers listen to.
type Subscription struct {
	Ruleset, Subject string
	// Since is when the rule set last changed. A new consumer wants nothing older.
	Since time.Time
	// Paused means that the rule set cannot start now, so its messages should wait.
	Paused bool
}

// Subscriptions lists what to pass to [Service.Consume], until the catalog changes.
func (svc *Service) Subscriptions() (all []Subscription) {
	for _, en := range svc.catalog.Latest().ReachedBy(access.Operator()) {
		for _, t := range en.Set.Triggers {
			if s := (Subscription{en.Set.Name, t.Subject, en.ChangedAt, en.Unstartable() != nil}); s.Subject != "" &&
				!slices.Contains(all, s) {
				all = append(all, s)
			}
		}
	}
	return all
}

// Consume starts a run by the first of the rule set's triggers whose subject matches and whose
// condition holds. position tells the message from all others, as its place in a stream does; it may be empty.
//
// Nil means that the message is dealt with: its run is committed, no condition held, or it
// can never start a run, which is logged. After an error, offer the message again.
func (svc *Service) Consume(ctx context.Context, s Subscription, message *nats.Msg, position string) error {
	en, err := svc.catalog.Entry(ctx, access.Operator(), s.Ruleset)
	if err != nil {
		return err
	}
	o := occurrence{source: "nats", id: position}
	if id := message.Header.Get(nats.MsgIdHdr); id != "" {
		o.id = message.Subject + " " + id
	}
	body, err := messageBody(message.Data)
	o.values = expr.Values{"body": body, "headers": headerValues(message.Header), "subject": message.Subject}
	var started uuid.UUID
	line, unreadable := 0, err != nil
	for _, t := range en.Set.Triggers {
		if matchesSubject(t.Subject, message.Subject) && started == uuid.Nil && (err == nil || line == 0) {
			if line, s.Subject = t.Line, t.Subject; err == nil {
				started, err = svc.fire(ctx, en, t, o)
			}
		}
	}
	if line == 0 {
		err = fault.New(fault.NotFound, "the message's trigger was removed while it waited")
	}
	if err == nil || transient(err) || fault.From(err).Code == fault.Disabled {
		return err
	}
	refusal := fault.From(err)
	about := []any{"ruleset", s.Ruleset, "subject", s.Subject, "trigger_line", line, "position", position}
	if id := message.Header.Get(nats.MsgIdHdr); id != "" {
		about = append(about, "message_id", fmt.Sprintf("%.200s", id))
	}
	about = append(about, "code", refusal.Code)
	// What is wrong with an input may quote the message, and so may the name of an undeclared one.
	inputs := slices.DeleteFunc(slices.Sorted(maps.Keys(refusal.Fields)), func(name string) bool { return en.Set.Inputs.Get(name) == nil })
	switch {
	case len(inputs) > 0:
		about = append(about, "cause", "inputs are invalid", "invalid_inputs", inputs)
	case len(refusal.Fields) > 0:
		about = append(about, "cause", "it gives an input that the rule set does not declare, or a part of one is invalid")
	case line == 0 || unreadable || refusal.Code == fault.InvalidValues: // an expression's error quotes no value
		about = append(about, "cause", refusal.Message)
	}
	svc.Logger().Warn("dropped a NATS message that cannot start a run", about...)
	return nil
}

func matchesSubject(pattern, subject string) bool {
	wanted, tokens := strings.Split(pattern, "."), strings.Split(subject, ".")
	if last := len(wanted) - 1; wanted[last] == ">" && len(tokens) > last {
		wanted, tokens = wanted[:last], tokens[:last]
	}
	return pattern != "" && slices.EqualFunc(wanted, tokens, func(want, token string) bool { return want == "*" || want == token })
}

// messageBody gives JSON as a value, and other text as it is unless it looks like broken JSON.
func messageBody(data []byte) (any, error) {
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	value, err := expr.ParseJSON(data)
	switch {
	case err == nil:
		return value, nil
	case !utf8.Valid(data), bytes.IndexAny(bytes.TrimSpace(data), "{[") == 0:
		return nil, fault.New(fault.Malformed, "the message is neither JSON nor text")
	}
	return string(data), nil
}
