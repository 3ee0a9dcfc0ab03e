package effect

import (
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/textproto"
	"sync/atomic"
	"testing"
)

func TestARequestIsSentOnceThoughTheReceiverHangsUp(t *testing.T) {
	for _, offersHTTP2 := range []bool{false, true} {
		var received atomic.Int32
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			if _, _ = io.Copy(io.Discard, r.Body); r.URL.Path == "/charge" {
				received.Add(1)
				panic(http.ErrAbortHandler)
			}
		}))
		t.Cleanup(server.Close)
		roots := x509.NewCertPool()
		if server.EnableHTTP2 = offersHTTP2; offersHTTP2 {
			server.StartTLS()
			roots.AddCert(server.Certificate())
		} else {
			server.Start()
		}
		action := newHTTP(loopback, roots)
		for _, method := range []string{"POST", "PUT", "PATCH", "DELETE"} {
			for _, body := range []any{nil, "", "a"} {
				succeed(t, action, params{"url": server.URL}) // leaves a connection to reuse
				fail(t, action, params{"method": method, "url": server.URL + "/charge", "body": body}, "connection_failed")
				if n := received.Swap(0); n != 1 {
					t.Errorf("%s with the body %#v, HTTP/2 offered %v: received %d times", method, body, offersHTTP2, n)
				}
			}
		}
	}
}

func TestAMailIsSentOnceThoughTheServerHangsUp(t *testing.T) {
	for _, confirms := range []bool{false, true} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = listener.Close() })
		var received atomic.Int32
		go func() {
			for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
				fmt.Fprint(conn, "220 here\r\n")
				lines := textproto.NewConn(conn)
				for line, err := lines.ReadLine(); err == nil && line != "DATA"; line, err = lines.ReadLine() {
					fmt.Fprint(conn, "250 ok\r\n")
				}
				fmt.Fprint(conn, "354 go on\r\n")
				_, _ = lines.ReadDotBytes()
				if received.Add(1); confirms {
					fmt.Fprint(conn, "250 taken\r\n")
				}
				_ = conn.Close()
			}
		}()
		_, err = perform(t.Context(), Email(newMailer(t, "smtp://"+listener.Addr().String())), hello)
		if (err == nil) != confirms || received.Load() != 1 {
			t.Errorf("confirmed %v: received %d times, with the error %v", confirms, received.Load(), err)
		}
	}
}
