package effect

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/nats-io/nats.go"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/workflow/ruleset"
)

const (
	// maxSubjectBytes stays well under the line length at which NATS drops the connection.
	maxSubjectBytes = 1 << 10
	flushTimeout    = 10 * time.Second
)

// Publish returns the action publish. nc gives the current connection, or nil
// while there is none. With a nil nc, the action can be checked but fails.
func Publish(nc func() *nats.Conn) Action {
	action := Action{EffectSpec: ruleset.EffectSpec{
		Name:        "publish",
		Description: "Publishes a message to NATS.",
		Broadcast:   true,
		Params: forms.Fields{
			{Name: "subject", Type: forms.String, Required: true, Description: "Never under fermata. A hole stays inside one token."},
			{Name: "data", Type: forms.Any, Description: "Text is sent as it is, and anything else as JSON."},
		},
		Check: func(params map[string]*expr.Template) (err error) {
			if t := params["subject"]; t != nil {
				_, err = buildSubject(sampleParts(t))
			}
			return err
		},
	}}
	if nc == nil {
		action.Missing = "--nats-url"
	}
	var confirm confirmer
	action.Perform = func(ctx context.Context, call Call) (any, error) {
		subject, err := buildSubject(call.parts("subject"))
		if err != nil {
			return nil, err
		}
		if nc == nil {
			return nil, permanent("not_configured", "this server has no NATS connection")
		}
		header := nats.Header{nats.MsgIdHdr: {call.IdempotencyKey}, HopsHeader: {strconv.Itoa(call.Hops)}}
		message := &nats.Msg{Subject: subject, Data: []byte(call.text("data")), Header: header}
		if err := confirm.publish(ctx, nc(), message); err != nil {
			return nil, err
		}
		return map[string]any{"subject": subject}, nil
	}
	return action
}

func (c *confirmer) publish(ctx context.Context, conn *nats.Conn, message *nats.Msg) error {
	// While it reconnects, the client would keep the message and send it after the run has failed.
	if conn == nil || !conn.IsConnected() {
		return &Error{Code: "connection_failed", Message: "NATS is not connected"}
	}
	flush, cancel := context.WithTimeout(ctx, flushTimeout)
	defer cancel()
	err := c.send(flush, conn, message)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, nats.ErrPermissionViolation):
		return permanent("publish_refused", "NATS does not let this server's user publish to %s", message.Subject)
	case errors.Is(err, nats.ErrMaxPayload):
		return invalid("data is larger than the %d bytes that NATS takes", conn.MaxPayload())
	}
	return &Error{Code: "connection_failed", Message: "NATS did not confirm the message: " + err.Error()}
}

func buildSubject(parts []expr.Part) (string, error) {
	subject, err := confine("subject", parts, ".")
	if len(parts) == 1 && parts[0].Hole && strings.Contains(subject, ".") { // or a user's text could start any trigger
		err = invalid("a hole in subject stays inside one token, so it cannot hold a dot")
	}
	tokens := strings.Split(subject, ".")
	switch {
	case err != nil:
		return "", err
	case len(subject) > maxSubjectBytes:
		return "", invalid("subject is longer than %d bytes", maxSubjectBytes)
	case strings.ContainsFunc(subject, func(r rune) bool { return r == '*' || r == '>' || r == ' ' || !unicode.IsPrint(r) }):
		return "", invalid("subject holds a wildcard, a space or a control character")
	case slices.Contains(tokens, ""):
		return "", invalid("subject has an empty token; one reads like orders.approved")
	case tokens[0] == "fermata", strings.HasPrefix(subject, "$"), strings.HasPrefix(subject, "_INBOX"):
		return "", invalid("subjects under fermata., $ and _INBOX belong to the system")
	}
	return subject, nil
}
