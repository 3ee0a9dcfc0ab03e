package ruleset

import (
	"github.com/fermata/fermata/forms"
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
