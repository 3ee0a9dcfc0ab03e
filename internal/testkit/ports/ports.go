// Package ports reserves loopback ports for servers that a test starts later, or starts again.
//
// On Linux the system gives a reserved port to nobody else until the test ends, yet a server that
// names it can listen on it. While none does, connections are refused. Other systems cannot share
// a port in that way, so there it is only known to have been free.
package ports

import (
	"net"
	"strconv"
	"testing"
)

// Address reserves one port, and returns it as HOST:PORT.
func Address(t testing.TB) string {
	t.Helper()
	return loopback(Reserve(t, 1))
}

// Reserve returns the first of so many ports in a row.
func Reserve(t testing.TB, count int) (first int) {
	t.Helper()
	var err error
	for range 100 {
		first, err = hold(t, 0)
		for i := 1; i < count && err == nil; i++ {
			_, err = hold(t, first+i)
		}
		if err == nil {
			return first
		}
	}
	t.Fatalf("reserving %d ports in a row: %v", count, err)
	return 0
}

func loopback(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }
