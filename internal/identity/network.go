package identity

import (
	"cmp"
	"context"
	"net/netip"
	"time"

	"github.com/fermata/fermata/workflow/fault"
)

var wrongTokens = quota{"wrong tokens from this network address (the limit is 30 a minute)", 30, time.Minute}

type networkKey struct{}

// WithRemoteAddress tells the engine where a call comes from, so that it can limit failed sign-ins by address.
func WithRemoteAddress(ctx context.Context, address netip.Addr) context.Context {
	return context.WithValue(ctx, networkKey{}, address.Unmap())
}

// networkOf is empty if the address is unknown. One IPv6 host has a whole /64.
func networkOf(ctx context.Context) string {
	address, _ := ctx.Value(networkKey{}).(netip.Addr)
	if !address.IsValid() {
		return ""
	}
	network, _ := address.Prefix(min(64, address.BitLen()))
	return network.String()
}

// countWrongToken turns the refusal of a token into that of its sender, once they have sent too many.
// A client that sends none is only asking how to sign in.
func (svc *Service) countWrongToken(ctx context.Context, secret string, err error) error {
	if secret == "" || !fault.Is(err, fault.Unauthorized) || networkOf(ctx) == "" {
		return err
	}
	return cmp.Or(svc.attempts.take(wrongTokens, networkOf(ctx)), err)
}
