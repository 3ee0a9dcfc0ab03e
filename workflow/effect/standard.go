package effect

import (
	"fmt"

	"github.com/nats-io/nats.go"

	"github.com/fermata/fermata/internal/core/expr"
)

// Standard returns the actions http, email and publish; see [HTTP], [Email] and
// [Publish]. With nil for everything, they are enough to check rule sets offline.
func Standard(allowHosts []string, mailer *Mailer, nc func() *nats.Conn) []Action {
	return []Action{HTTP(allowHosts), Email(mailer), Publish(nc)}
}

// permanent is a failure that another attempt would repeat.
func permanent(code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...), Permanent: true}
}

func invalid(format string, args ...any) *Error {
	return permanent("invalid_parameters", format, args...)
}

func (c Call) text(name string) string { return expr.Text(c.Params[name]) }

// parts gives a text parameter's parts. One that came from no template is all the author's.
func (c Call) parts(name string) []expr.Part {
	if parts, ok := c.Parts[name]; ok {
		return parts
	}
	return []expr.Part{{Text: c.text(name)}}
}

// sampleParts fills each hole with a value that is harmless anywhere, so that
// the author's own text can be judged at check time.
func sampleParts(t *expr.Template) []expr.Part {
	holes := make([]any, len(t.Holes()))
	for i := range holes {
		holes[i] = "1"
	}
	return t.Parts(holes)
}

// oneOrMany gives a list's items, or any other value as the only item.
func oneOrMany(v any) []any {
	if list, ok := v.([]any); ok {
		return list
	}
	return []any{v}
}
