package effect

import (
	"context"
	"encoding/json"
	"io"
	"mime"
	"net/textproto"

	gomail "github.com/wneessen/go-mail"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/workflow/ruleset"
)

const maxAttachedBytes = 25 << 20

// Email returns the action email. With a nil m, the action can be checked but fails.
func Email(m *Mailer) Action {
	const many = "An address, a list of them, or several separated by commas."
	action := Action{EffectSpec: ruleset.EffectSpec{
		Name:        "email",
		Description: "Sends an e-mail. The result has message_id.",
		Params: forms.Fields{
			{Name: "to", Type: forms.Any, Required: true, Description: many},
			{Name: "cc", Type: forms.Any, Description: many},
			{Name: "bcc", Type: forms.Any, Description: many},
			{Name: "from", Type: forms.String, Description: "By default, the server's sender."},
			{Name: "reply_to", Type: forms.String, Description: "Where answers go."},
			{Name: "subject", Type: forms.Text, Required: true, Description: "Line breaks become spaces."},
			{Name: "body", Type: forms.Text, Description: "Markdown. Values in holes stay plain text."},
			{Name: "attach", Type: forms.Any, Description: "A file, or a list of files."},
		},
		Check: checkEmail,
	}}
	if m == nil {
		action.Missing = "--smtp"
	}
	action.Perform = m.perform
	action.Destination = func(Call) (string, int) { return "", maxMailConnections }
	return action
}

func checkEmail(params map[string]*expr.Template) error {
	for _, header := range addressHeaders {
		if t := params[header.param]; t != nil {
			if v, constant := t.Constant(); constant {
				if _, err := (Call{Params: map[string]any{header.param: v}}).addresses(header.param); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (m *Mailer) perform(ctx context.Context, call Call) (any, error) {
	if m == nil {
		return nil, permanent("not_configured", "this server sends no mail; start it with --smtp")
	}
	message, err := m.compose(call)
	if err != nil {
		return nil, err
	}
	var files []*gomail.File
	var total int64
	for _, file := range oneOrMany(call.Params["attach"]) {
		if file == nil { // an optional file field left empty
			continue
		}
		record, _ := file.(map[string]any)
		size, ok := record["size"].(json.Number)
		if !ok {
			return nil, invalid("attach takes files, such as the value of a file field, not %s", expr.TypeName(file))
		}
		bytes, _ := size.Int64()
		if total += bytes; total > maxAttachedBytes {
			return nil, invalid("the attachments are larger than the limit of %d MiB", maxAttachedBytes>>20)
		}
		content, err := call.Open(file)
		if err != nil {
			return nil, err
		}
		defer content.Close()
		files = append(files, attachment(record, content))
	}
	message.SetAttachments(files)
	if err := m.deliver(ctx, message); err != nil {
		return nil, err
	}
	return map[string]any{"message_id": message.GetMessageID()}, nil
}

func attachment(record map[string]any, content io.Reader) *gomail.File {
	// Without a valid type, go-mail goes by the name.
	mediaType, params, _ := mime.ParseMediaType(expr.Text(record["type"]))
	delete(params, "name")
	return &gomail.File{
		Name: expr.Text(record["name"]), ContentType: gomail.ContentType(mime.FormatMediaType(mediaType, params)),
		Header: textproto.MIMEHeader{},
		Writer: func(w io.Writer) (int64, error) { return io.Copy(w, content) },
	}
}
