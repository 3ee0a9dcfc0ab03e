package ruleset

import (
	"time"

	"github.com/fermata/fermata/internal/core/expr"
)

// A Trigger starts runs from outside. Exactly one of Cron, Webhook and Subject is set.
// Its expressions see now and vars; a webhook's also body and headers, and a
// subject's body, headers and subject.
type Trigger struct {
	Line    int
	Cron    *Cron
	Webhook *Webhook
	// Subject is a NATS subject, which may hold wildcards.
	Subject string

	// These are nil when absent. Inputs gives a map.
	ID, StartedBy, Inputs *expr.Template
	When                  *expr.Expr
}

// A Cron is a five-field schedule in a time zone.
type Cron struct {
	At       string
	Location *time.Location
}

// A Webhook is signed with the secret named Secret. Signature is github or standard.
type Webhook struct{ Secret, Signature string }
