package api

import (
	"net/http"

	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/internal/triggers"
)

// A delivery tells the caller nothing of the run: it holds only a link.
type delivery struct {
	Accepted bool `json:"accepted"`
}

// callbackRoutes are for other systems. A link or a signature stands in for the token.
func callbackRoutes(e *services.All) resource {
	return resource{"callbacks", []route{{
		method: "POST", path: "/r/{token}", id: "deliver", summary: "Resume a run that waits in receive, with any JSON", public: true,
		endpoint: gives(func(c *call) (none delivery, _ error) {
			if err := e.Runs.CheckCallback(c.ctx, c.PathValue("token")); err != nil {
				return none, err
			}
			body, err := readJSON[any](c)
			if err != nil {
				return none, err
			}
			return delivery{true}, e.Runs.Deliver(c.ctx, c.PathValue("token"), body)
		}).taking(jsonOf[any]()),
	}, {
		method: "POST", path: "/hooks/{ruleset}", id: "webhook", summary: "Start a run from a signed webhook", public: true,
		endpoint: gives(func(c *call) (triggers.WebhookResult, error) {
			body, err := c.readBody()
			if err != nil {
				return triggers.WebhookResult{}, err
			}
			return e.Triggers.Webhook(c.ctx, c.PathValue("ruleset"), c.Header, body)
		}).taking(content{jsonType: nil}).answering(http.StatusAccepted),
	}}}
}
