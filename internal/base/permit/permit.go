// Package permit words the refusals that every service gives to a caller who lacks a right.
package permit

import (
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// Admin refuses anyone but an administrator. deed ends the sentence "only an administrator can".
func Admin(p access.Principal, deed string) error {
	if p.IsAdmin() {
		return nil
	}
	return fault.New(fault.Forbidden, "only an administrator can %s", deed)
}

// Tool holds the API to a token's selector, as MCP is.
func Tool(p access.Principal, tool string) error {
	if p.CanUse(tool) {
		return nil
	}
	return fault.New(fault.Forbidden, "this needs a token with the tool %s", tool)
}

// IsToken reports whether p is the connection token with this id.
func IsToken(p access.Principal, id string) bool { return p.Kind == access.KindAgent && p.ID == id }

// NoSuchLink says the same of a forged link as of one that is gone.
func NoSuchLink() error { return fault.New(fault.NotFound, "there is no such link") }

// Key tells callers apart, for the keys that are their own.
func Key(p access.Principal) string {
	if p.Kind == access.KindAgent {
		return p.ID
	}
	return string(p.Kind) + ":" + p.Email
}
