package ports

import (
	"errors"
	"net"
	"syscall"
	"testing"
)

func TestAPortStaysReservedBeforeBetweenAndAfterItsServers(t *testing.T) {
	first := Reserve(t, 3)
	for port := first; port < first+3; port++ {
		for range 2 {
			if _, err := hold(t, port); !errors.Is(err, syscall.EADDRINUSE) {
				t.Fatalf("reserving port %d again gave %v", port, err)
			}
			if _, err := net.Dial("tcp", loopback(port)); !errors.Is(err, syscall.ECONNREFUSED) {
				t.Fatalf("dialling port %d with no server gave %v", port, err)
			}
			listener, err := net.Listen("tcp", loopback(port))
			if err != nil {
				t.Fatal(err)
			}
			listener.Close()
		}
	}
}
