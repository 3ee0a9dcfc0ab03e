package effect

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode"

	gomail "github.com/wneessen/go-mail"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/markdown"
)

// maxSubjectRunes keeps a subject without spaces inside SMTP's line length.
const maxSubjectRunes = 500

var addressHeaders = []struct {
	param string
	name  gomail.AddrHeader
}{
	{"to", gomail.HeaderTo}, {"cc", gomail.HeaderCc}, {"bcc", gomail.HeaderBcc},
	{"from", gomail.HeaderFrom}, {"reply_to", gomail.HeaderReplyTo},
}

// compose builds all of a message but its attachments.
func (m *Mailer) compose(call Call) (*gomail.Msg, error) {
	message := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	message.FromMailAddress(m.from)
	for _, header := range addressHeaders {
		addresses, err := call.addresses(header.param)
		switch {
		case err != nil:
			return nil, err
		case header.param == "from" && len(addresses) > 1:
			return nil, invalid("from takes one address")
		case len(addresses) > 0:
			message.SetAddrHeaderFromMailAddress(header.name, addresses...)
		}
	}
	if _, err := message.GetRecipients(); err != nil {
		return nil, invalid("to holds no address")
	}
	words := strings.FieldsFunc(call.text("subject"), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	message.Subject(fmt.Sprintf("%.*s", maxSubjectRunes, strings.Join(words, " ")))
	// The same id on every attempt lets mailboxes drop a repeat.
	digest := sha256.Sum256([]byte(call.IdempotencyKey))
	message.SetMessageIDWithValue(fmt.Sprintf("%x%s", digest[:16], m.from.Address[strings.LastIndexByte(m.from.Address, '@'):]))
	message.SetGenHeader("Auto-Submitted", "auto-generated")
	body := call.parts("body")
	message.SetBodyString(gomail.TypeTextPlain, expr.Join(body))
	message.AddAlternativeString(gomail.TypeTextHTML, markdown.HTML(body))
	return message, nil
}
