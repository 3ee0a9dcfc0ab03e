//go:build !linux

package ports

import (
	"net"
	"testing"
)

// hold checks that a port is free. Port 0 asks for any.
func hold(_ testing.TB, port int) (int, error) {
	listener, err := net.Listen("tcp", loopback(port))
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}
