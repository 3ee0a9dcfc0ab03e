package effect

import (
	"net/netip"
	"strings"
	"testing"
)

// These tests call the guard as a function; nothing is dialled.

func TestGuardRefusesAddressesOffThePublicInternet(t *testing.T) {
	for want, addresses := range map[bool]string{
		false: `127.0.0.1 127.8.9.1 ::1 0.0.0.0 0.1.2.3 :: 10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 169.254.1.1
			100.64.0.1 198.18.0.1 224.0.0.1 255.255.255.255 fe80::1 fe80::1%eth0 fd00::1 fec0::1%eth0 ff02::1
			::ffff:127.0.0.1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 2002:a00:1::1`,
		true: `203.0.113.7 172.32.0.1 100.128.0.1 2001:db8::1 ::ffff:203.0.113.7 64:ff9b::203.0.113.7`,
	} {
		for address := range strings.FieldsSeq(addresses) {
			if got := (guard{}).permits("example.com", netip.AddrPortFrom(netip.MustParseAddr(address), 443)); got != want {
				t.Errorf("%s: permitted is %v", address, got)
			}
		}
	}
}

func TestGuardAllowsOnlyWhatIsNamed(t *testing.T) {
	for _, c := range []struct {
		entry, host, dialled string
		want                 bool
	}{
		{"ERP.internal", "erp.internal.", "10.0.0.1:80", true},
		{"erp.internal", "x.erp.internal", "10.0.0.1:80", false},
		{"erp.internal:8080", "erp.internal", "10.0.0.1:8080", true},
		{"erp.internal:8080", "erp.internal", "10.0.0.1:22", false},
		{" 10.0.0.1 ", "any.internal", "[::ffff:10.0.0.1]:80", true},
		{"10.0.0.1", "10.0.0.2", "10.0.0.2:80", false},
		{"10.0.0.1:81", "10.0.0.1", "10.0.0.1:80", false},
		{"10.1.2.3/16", "a.internal", "10.1.9.9:80", true},
		{"10.1.0.0/16", "a.internal", "10.2.0.1:80", false},
		{"::1", "localhost", "[::1]:80", true},
		{"[::1]:80", "::1", "[::1]:80", true},
		{"fd00::/8", "a.internal", "[fd12::1]:80", true},
	} {
		g, err := newGuard([]string{c.entry})
		if got := g.permits(c.host, netip.MustParseAddrPort(c.dialled)); err != nil || got != c.want {
			t.Errorf("%+v: got %v, %v", c, got, err)
		}
	}
	for _, entry := range []string{
		"", "*", "http://erp.internal", "10.0.0.0/33", "erp:0", "erp:99999", "a b", "u@erp",
		"erp:", "10.0.0.256", "10.0.0", "10.0.0.1-10.0.0.9", "a..b", ".internal", "--mcp",
	} {
		if CheckAllowHosts([]string{entry}) == nil {
			t.Errorf("%q was accepted", entry)
		}
	}
}
