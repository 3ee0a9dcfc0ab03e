package ruleset

import (
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/look"
)

func init() {
	register(receiveStep, actionKind{
		name: "receive", order: 40, pauses: true, guard: "receive",
		doc: "Pause until another system posts JSON to a link.",
	})
}

// Receive pauses until JSON is posted to its link. Send holds only effects,
// without into or on_error. ExpiresIn is never nil.
type Receive struct {
	Send      []*Action
	Into      string
	ExpiresIn *expr.Template
	OnExpire  []*Action
}

const defaultExpiry = "24h"

var receiveStep = record("receive", func(r *Receive) table {
	r.ExpiresIn = expr.Constant(defaultExpiry)
	return table{
		optional("send", &r.Send, outboundList(branchSend, "link"), "Outbound actions that hand over the link. They must succeed."),
		optional("into", &r.Into, openKey, "The key for the posted JSON."),
		optional("expires_in", &r.ExpiresIn, orHole(positiveDuration), "How long to wait. The default is 24h."),
		optional("on_expire", &r.OnExpire, handler(branchOnExpire),
			"The actions to run if nothing comes. They end in stop, fail, continue, next or break."),
	}
})

func (r *Receive) resultKey() string { return r.Into }

func (r *Receive) summary() Summary {
	lists := []List{{"Send", r.Send}, {"If it expires", r.OnExpire}}
	return Summary{Tone: look.Warning, Icon: look.Pause, Label: "Wait for a callback", Detail: r.Into, Lists: lists}
}
