package ruleset

import "github.com/fermata/fermata/internal/core/expr"

const defaultExpiry = "24h"

var receiveStep = record("receive", func(r *Receive) table {
	r.ExpiresIn = expr.Constant(defaultExpiry)
	return table{
		optional("send", &r.Send, outboundList(BranchSend, "link"), "Outbound actions that hand over the link. They must succeed."),
		optional("into", &r.Into, openKey, "The key for the posted JSON."),
		optional("expires_in", &r.ExpiresIn, orHole(positiveDuration), "How long to wait. The default is 24h."),
		optional("on_expire", &r.OnExpire, handler(BranchOnExpire), "The actions to run if nothing comes. They end in stop, fail, continue, next or break."),
	}
})
