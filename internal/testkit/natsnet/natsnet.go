// Package natsnet runs a cluster of real NATS servers for a test, on loopback, with a proxy on every link.
package natsnet

import (
	"log/slog"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/fermata/fermata/internal/server/broker"
	"github.com/fermata/fermata/internal/testkit/binary"
)

var serverPath = sync.OnceValues(func() ([]byte, error) { return exec.Command("go", "tool", "-n", "nats-server").Output() })

// A Cluster is set up as deploy/cluster/nats.conf says.
type Cluster struct {
	t       testing.TB
	Servers []*Server
}

// A Server keeps its folder and its proxies' addresses when it is restarted.
type Server struct {
	*binary.Process
	// Name is what JetStream calls it, and Dir is its folder.
	Name, Dir string

	cluster *Cluster
	clients *Proxy
	// routes are the links to it, by the server that they come from. Its own is what it
	// tells the others of, and is always cut, so that gossip finds no way around the rest.
	routes map[*Server]*Proxy
}

// Start starts so many servers. JetStream may still be choosing its leader when it returns.
func Start(t testing.TB, size int) *Cluster {
	c := &Cluster{t: t}
	for i := range size {
		c.Servers = append(c.Servers, &Server{
			Name: "nats" + strconv.Itoa(i+1), Dir: t.TempDir(), cluster: c, clients: NewProxy(t), routes: map[*Server]*Proxy{},
		})
	}
	for _, s := range c.Servers {
		for _, from := range c.Servers {
			s.routes[from] = NewProxy(t)
		}
		s.routes[s].Cut()
	}
	for _, s := range c.Servers {
		s.Start()
	}
	return c
}

// Start starts a server that was killed.
func (s *Server) Start() {
	t := s.cluster.t
	t.Helper()
	path, err := serverPath()
	if err != nil {
		t.Fatalf("building nats-server: %v", err)
	}
	flags := []string{"--name", s.Name, "--store_dir", s.Dir, "--addr", "127.0.0.1", "--port", "-1"}
	var routes []string
	for _, other := range s.cluster.Servers {
		if other != s {
			routes = append(routes, other.routes[s].URL())
		}
	}
	if len(routes) == 0 {
		flags = append(flags, "--jetstream")
	} else {
		flags = append(flags, "--config", binary.InRepository("deploy/cluster/nats.conf"), "--cluster", "nats://127.0.0.1:-1",
			"--routes", strings.Join(routes, ","), "--cluster_advertise", s.routes[s].address(), "--no_advertise")
	}
	s.Process = binary.Start(t, exec.Command(strings.TrimSpace(string(path)), flags...))
	s.clients.lead(s.Await(`client connections on (\S+)\n`)[1])
	if len(routes) > 0 {
		address := s.Await(`route connections on (\S+)\n`)[1]
		for _, route := range s.routes {
			route.lead(address)
		}
	}
}

// Routes returns the links between a server and the others.
func (s *Server) Routes() (links Links) {
	for _, other := range s.cluster.Servers {
		if other != s {
			links = append(links, s.routes[other], other.routes[s])
		}
	}
	return links
}

// Clients returns the links that every client may use.
func (c *Cluster) Clients() (links Links) {
	for _, s := range c.Servers {
		links = append(links, s.clients)
	}
	return links
}

// OwnLinks returns links for one client, which can be cut without the others'.
func (c *Cluster) OwnLinks() (links Links) {
	for _, shared := range c.Clients() {
		own := NewProxy(c.t)
		own.lead(shared.address())
		links = append(links, own)
	}
	return links
}

// Dial connects as a node does, until the test ends.
func Dial(t testing.TB, urls string) *nats.Conn {
	t.Helper()
	conn, err := broker.Dial(urls, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	return conn
}
