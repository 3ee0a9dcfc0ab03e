package ruleset

import (
	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/document"
	"github.com/fermata/fermata/internal/core/expr"
)

// A Prompt is a message template that MCP clients offer to their users.
type Prompt struct {
	// Name is the published one: the rule set's name, "_" and the prompt's key.
	Name, Description string
	Arguments         forms.Fields
	Messages          []Message
}

// A Message is one turn of a prompt. Role is user or assistant, and Text sees
// only the prompt's arguments.
type Message struct {
	Role string
	Text *expr.Template
}

var promptBody = record("a prompt", func(pr *Prompt) table {
	overArguments := func(scope) scope { return sealed("a prompt sees only its arguments", pr.Arguments.Names()...) }
	messages := listOf(message).seeing(overArguments).check(func(p *parser, n *document.Node, list []Message) {
		if len(list) == 0 {
			p.errorf(n, "a prompt needs at least one message")
		}
	})
	return table{
		optional("description", &pr.Description, plainText, "What the prompt is for."),
		optional("arguments", &pr.Arguments, argumentFields, "What the user fills in."),
		required("messages", &pr.Messages, messages, "The turns of the prompt."),
	}
})

var message = convert(record("a message", func(m *Message) table {
	m.Role = "user"
	return table{
		optional("role", &m.Role, choice("user", "assistant"), "The default is user."),
		required("text", &m.Text, textTemplate, "A template over the arguments."),
	}
}), func(m *Message) Message { return *m })

var promptMap = shape[[]*Prompt]{mapSchema(promptBody.schema), func(p *parser, n *document.Node) (prompts []*Prompt) {
	p.isMap(n, "prompts")
	for i, k := range n.Keys {
		prompt := promptBody.read(p, n.Items[i])
		prompt.Name = p.set.Name + "_" + publicName.read(p, k)
		prompts = append(prompts, prompt)
		p.set.promptsAt = append(p.set.promptsAt, k.Position)
	}
	return prompts
}}
