package api

import (
	"context"
	"net/http"
	"strconv"
	"strings"

	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// A call is one request on its way through a route.
type call struct {
	*http.Request
	w   http.ResponseWriter
	ctx context.Context
	// by is the zero principal on a public route.
	by access.Principal
	// status is what success answers with.
	status int
}

// admit finds the caller, and counts the request against its rate.
func (c *call) admit(e *services.All) (err error) {
	secret := c.Header.Get("X-Api-Key")
	if scheme, token, _ := strings.Cut(c.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		secret = strings.TrimSpace(token)
	}
	if c.by, err = e.Identity.Authenticate(c.ctx, secret); err != nil {
		return err
	}
	return e.Identity.Charge(c.by)
}

func (c *call) query(name string) string {
	if c.URL.RawQuery == "" {
		return ""
	}
	return c.URL.Query().Get(name)
}

func badParameter(name, expected string) error {
	return fault.New(fault.Malformed, "the query parameter %s must be %s", name, expected)
}

// paged is the endpoint of a list. Its route has the parameters of [paging].
func paged[Reply any](f func(*call, journal.Page) (Reply, error)) endpoint {
	return gives(func(c *call) (none Reply, err error) {
		page := journal.Page{Cursor: c.query("cursor")}
		if limit := c.query("limit"); limit != "" {
			if page.Limit, err = strconv.Atoi(limit); err != nil {
				return none, badParameter("limit", "a whole number from 1 to 1000")
			}
		}
		return f(c, page)
	})
}

func paging(filters ...parameter) []parameter {
	return append(filters,
		query("cursor", "string", "The next_cursor of the page before."),
		query("limit", "integer", "50 by default, 1000 at most."))
}
