// Package admission lets those who serve a request tell the server whose it is and what it costs,
// before the cost is incurred. Without a server's [Pass] in the context, everything is admitted.
package admission

import (
	"context"

	"github.com/fermata/fermata/internal/base/share"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/workflow/fault"
)

// A Pass is one request's claim on a server. Its methods refuse if there is no room.
type Pass interface {
	// Admit counts the request as a caller's, and no longer as a stranger's. Only the first call counts.
	Admit(caller share.Holder) error
	// Spend takes memory until the request ends.
	Spend(bytes int64) error
}

type passKey struct{}

// With gives a request's context its pass.
func With(ctx context.Context, p Pass) context.Context { return context.WithValue(ctx, passKey{}, p) }

// Admit is called as soon as a credential has proved valid.
func Admit(ctx context.Context, caller share.Holder) error {
	if p, ok := ctx.Value(passKey{}).(Pass); ok {
		return p.Admit(caller)
	}
	return nil
}

// Decode is called before a body that has been read is decoded. It refuses JSON that holds too many values.
func Decode(ctx context.Context, body []byte) error {
	values, err := expr.JSONMemory(body)
	if err != nil {
		return fault.New(fault.TooLarge, "%v", err).WithHint("Send fewer values at a time, or upload them as a file.")
	}
	if p, ok := ctx.Value(passKey{}).(Pass); ok {
		return p.Spend(int64(values + 2*len(body))) // a decoder's buffer, and the texts
	}
	return nil
}
