package effect

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// A guard keeps rule sets away from the server's own network. It lists the exceptions.
type guard []allowance

// An allowance is a host name or a range of addresses, on one port or, with 0, on all.
type allowance struct {
	name      string
	addresses netip.Prefix
	port      uint16
}

// CheckAllowHosts reports the entries that are no host, host:port, IP address or CIDR range.
func CheckAllowHosts(entries []string) error {
	_, err := newGuard(entries)
	return err
}

func newGuard(entries []string) (g guard, err error) {
	for _, entry := range entries {
		if a, ok := parseAllowance(strings.TrimSpace(entry)); ok {
			g = append(g, a)
		} else {
			err = errors.Join(err, fmt.Errorf("%q is no host, host:port, IP address or CIDR range", entry))
		}
	}
	return g, err
}

func parseAllowance(entry string) (a allowance, ok bool) {
	if addresses, err := netip.ParsePrefix(entry); err == nil {
		return allowance{addresses: addresses}, true
	}
	host := entry
	if _, err := netip.ParseAddr(entry); err != nil {
		u, err := url.Parse("//" + entry)
		if err != nil || u.Host != entry || strings.HasSuffix(entry, ":") {
			return a, false
		}
		if host = u.Hostname(); u.Port() != "" {
			port, err := strconv.ParseUint(u.Port(), 10, 16)
			if err != nil || port == 0 {
				return a, false
			}
			a.port = uint16(port)
		}
	}
	if address, err := netip.ParseAddr(host); err == nil {
		address = plain(address)
		a.addresses = netip.PrefixFrom(address, address.BitLen())
		return a, true
	}
	a.name = canonicalName(host)
	return a, hostName.MatchString(a.name)
}

// hostName leaves out a last label of digits, which is a mistyped address.
var hostName = regexp.MustCompile(`^(\w[\w-]*\.)*(\d[\d-]*)?[a-z_][\w-]*$`)

func canonicalName(host string) string { return strings.ToLower(strings.TrimSuffix(host, ".")) }

func plain(address netip.Addr) netip.Addr { return address.WithZone("").Unmap() }

// permits reports whether host, which resolved to the address, may be dialled.
func (g guard) permits(host string, to netip.AddrPort) bool {
	address := plain(to.Addr())
	return isPublic(address) || slices.ContainsFunc(g, func(a allowance) bool {
		named := a.name != "" && a.name == canonicalName(host)
		return (named || a.addresses.Contains(address)) && (a.port == 0 || a.port == to.Port())
	})
}

// dial judges each address after it is resolved and before it is connected to,
// so a name cannot change its meaning in between.
func (g guard) dial(ctx context.Context, network, hostPort string) (net.Conn, error) {
	host, _, _ := net.SplitHostPort(hostPort)
	dialer := net.Dialer{Timeout: connectTimeout, Control: func(_, resolved string, _ syscall.RawConn) error {
		if to, err := netip.ParseAddrPort(resolved); err != nil || !g.permits(host, to) {
			return permanent("address_refused",
				"%s is a loopback, private or link-local address; to reach it, start the server with --allow-host %s", host, hostPort)
		}
		return nil
	}}
	return dialer.DialContext(ctx, network, hostPort)
}

var (
	nat64 = netip.MustParsePrefix("64:ff9b::/96")
	// reserved holds the ranges off the public internet that netip has no test for.
	reserved = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),      // this network
		netip.MustParsePrefix("100.64.0.0/10"),  // carriers, and overlay networks
		netip.MustParsePrefix("192.0.0.0/24"),   // protocol assignments
		netip.MustParsePrefix("198.18.0.0/15"),  // benchmarking
		netip.MustParsePrefix("240.0.0.0/4"),    // future use
		netip.MustParsePrefix("::/96"),          // IPv4-compatible
		netip.MustParsePrefix("64:ff9b:1::/48"), // local NAT64
		netip.MustParsePrefix("2001::/32"),      // Teredo
		netip.MustParsePrefix("2002::/16"),      // 6to4
		netip.MustParsePrefix("fec0::/10"),      // site-local
	}
)

func isPublic(address netip.Addr) bool {
	if nat64.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	return address.IsGlobalUnicast() && !address.IsPrivate() &&
		!slices.ContainsFunc(reserved, func(p netip.Prefix) bool { return p.Contains(address) })
}
