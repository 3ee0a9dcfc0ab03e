package ruleset

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // a schedule means the same on a machine without a zone database
	"unicode"

	"github.com/robfig/cron/v3"

	"github.com/fermata/fermata/internal/core/document"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/suggest"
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

var triggerList = listOf(trigger).then(func(p *parser, n *document.Node, triggers []*Trigger) {
	webhooks := 0
	for i, t := range triggers {
		if t.Webhook == nil {
			continue
		}
		if webhooks++; webhooks > 1 {
			p.errorf(n.Items[i], "a rule set can have only one webhook")
		}
	}
	if p.set.Internal && len(triggers) > 0 {
		p.errorf(n, "an internal rule set cannot have triggers")
	}
})

var trigger = record("a trigger", func(t *Trigger) table {
	source := func(name, doc string, keys func() table, sees ...string) key {
		return key{name: name, doc: doc, schema: func() schema { return keys().schema() }, read: func(p *parser, n *document.Node) {
			defer p.enter(sealed("a trigger runs before there is a context", append(sees, "now", "vars")...))()
			if keys().read(p, n, name) {
				checkInputs(p.reporter, n, n.Get("inputs"), p.set)
			}
		}}
	}
	return table{
		source("cron", "Start on a schedule.", t.cronKeys),
		source("webhook", "Start on a signed POST to /hooks/RULESET.", t.webhookKeys, "body", "headers"),
		source("nats", "Start on a NATS message.", t.natsKeys, "body", "headers", "subject"),
	}
}).then(func(_ *parser, n *document.Node, t *Trigger) {
	t.Line = n.Line
}).check(func(p *parser, n *document.Node, _ *Trigger) {
	if len(n.Keys) != 1 {
		p.errorf(n, "a trigger is exactly one of cron, webhook or nats")
	}
})

func (t *Trigger) cronKeys() table {
	t.Cron = &Cron{Location: time.UTC}
	return append(table{
		required("at", &t.Cron.At, parsed(parseSchedule), "Minute, hour, day, month and weekday, or a word such as @daily."),
		optional("timezone", &t.Cron.Location, parsed(parseZone), "A name such as Europe/Berlin. The default is UTC."),
	}, t.startKeys()...)
}

func (t *Trigger) webhookKeys() table {
	t.Webhook = &Webhook{}
	return append(table{
		required("secret", &t.Webhook.Secret, secretName, "The signing secret, as {{ secrets.NAME }}."),
		required("signature", &t.Webhook.Signature, choice("github", "standard"), "How the sender signs; standard is Standard Webhooks."),
		t.idKey(),
	}, t.startKeys()...)
}

func (t *Trigger) natsKeys() table {
	return append(table{
		required("subject", &t.Subject, parsed(parseSubject), "A subject, which may hold * and >, outside fermata."),
		t.idKey(),
	}, t.startKeys()...)
}

func (t *Trigger) idKey() key {
	return optional("id", &t.ID, identity, "A template. Deliveries with the same value start one run.")
}

func (t *Trigger) startKeys() table {
	return table{
		optional("when", &t.When, condition, "An expression. No run starts unless it holds."),
		optional("started_by", &t.StartedBy, textTemplate, "The e-mail address of the person behind the start."),
		optional("inputs", &t.Inputs, inputsTemplate, "The run's inputs."),
	}
}

// secretName never quotes what it refuses, which may be the secret itself.
var secretName = shape[string]{holeSchema, func(p *parser, n *document.Node) string {
	t, err := expr.CompileTemplate(n.Text)
	if err == nil && len(t.Holes()) == 1 && len(t.Parts([]any{nil})) == 1 {
		if ref, ok := LateRef(t.Holes()[0]); ok && ref.Name == "secrets" {
			p.set.Secrets = append(p.set.Secrets, ref.Field)
			return ref.Field
		}
	}
	if n.Kind != document.Refused {
		p.errorf(n, `secret must be "{{ secrets.NAME }}", with the value in the server's FERMATA_SECRET_NAME`)
	}
	return ""
}}

func parseSchedule(text string) (string, error) {
	text = strings.TrimSpace(text)
	if strings.Contains(text, "TZ=") {
		return "", errors.New("give the time zone under timezone")
	}
	if strings.HasPrefix(text, "@every") {
		return "", errors.New(`@every is not supported; write five fields, as in "*/15 * * * *"`)
	}
	schedule, err := cron.ParseStandard(text)
	if err != nil {
		return "", fmt.Errorf(`%w; write minute, hour, day, month and weekday, as in "0 9 * * MON"`, err)
	}
	// The search covers five years, so from here it meets a leap day.
	if schedule.Next(time.Unix(0, 0).UTC()).IsZero() {
		return "", errors.New("this date never comes")
	}
	return text, nil
}

func parseZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" || name == "Local" {
		return nil, fmt.Errorf("unknown time zone %q; write a name such as Europe/Berlin or UTC", suggest.Shorten(name))
	}
	return zone, nil
}

func parseSubject(subject string) (string, error) {
	tokens := strings.Split(subject, ".")
	switch {
	case strings.Contains(subject, "{{"):
		return "", errors.New("a trigger's subject cannot hold a hole")
	case slices.Contains(tokens, ""), strings.ContainsFunc(subject, unicode.IsSpace), strings.ContainsFunc(subject, unicode.IsControl):
		return "", errors.New("write words between dots, without spaces, as in orders.created")
	case slices.Contains(tokens[:len(tokens)-1], ">"):
		return "", errors.New("> can only be the last word")
	case tokens[0] == "fermata", tokens[0] == "*", tokens[0] == ">":
		return "", errors.New("subjects under fermata. are the server's own; start with another word, and not with a wildcard")
	case tokens[0] == "_INBOX", tokens[0] == "$JS":
		return "", errors.New("subjects under _INBOX. and $JS. carry the server's own requests, so a trigger there would never rest")
	case tokens[0] == "$O" && len(tokens) > 1 && slices.Contains([]string{"FERMATA_FILES", "*", ">"}, tokens[1]):
		return "", errors.New("subjects under $O.FERMATA_FILES. carry the server's own files; name another object store")
	}
	return subject, nil
}
