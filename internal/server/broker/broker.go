// Package broker runs the embedded NATS server, and dials an external one.
package broker

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/fermata/fermata/internal/base/relay"
)

// TriggerStream holds the messages that have yet to start their runs.
const TriggerStream = "FERMATA_TRIGGERS"

// Config describes a [Broker].
type Config struct {
	// Listen is HOST:PORT. Port 0 picks a free port.
	Listen string
	// StoreDir is the folder for JetStream's files.
	StoreDir string
	// Authenticate judges the token of each new connection. Nil refuses them all.
	Authenticate func(token string) (Access, bool)
	// Keep, if set, returns once the messages that the server has taken so far are safe. A client's
	// connection and every answer to a publisher wait for it, so a flush confirms what was sent.
	// An error ends the connection.
	Keep func() error
	// Logger gets the server's warnings and errors. The default is [slog.Default].
	Logger *slog.Logger
}

// A Broker is a running NATS server with JetStream.
type Broker struct {
	server       *server.Server
	door         *door
	authenticate func(string) (Access, bool)
	logger       *slog.Logger
	ownToken     string // for Connect; it never leaves the process

	accountsMu sync.Mutex
	events     *server.Account // where the stream, the relay and admins live

	closing chan struct{}
	close   func()
}

// Start returns once the server accepts connections.
func Start(config Config) (*Broker, error) {
	err := checkAddress(config.Listen)
	if err != nil {
		return nil, err
	}
	if config.StoreDir == "" { // NATS would use a folder that every server on the machine shares
		return nil, errors.New("start NATS: it needs a folder for its store")
	}
	b := &Broker{
		authenticate: config.Authenticate,
		logger:       cmp.Or(config.Logger, slog.Default()),
		ownToken:     rand.Text(),
		closing:      make(chan struct{}),
	}
	if err := finishRewrite(config.StoreDir); err != nil {
		return nil, fmt.Errorf("start NATS: %w", err)
	}
	options := storeOptions(config.StoreDir)
	options.CustomClientAuthentication = gate{b}
	b.server, err = server.NewServer(options)
	if err != nil {
		return nil, fmt.Errorf("start NATS: %w", err)
	}
	listener, err := net.Listen("tcp", config.Listen)
	if err != nil {
		return nil, fmt.Errorf("start NATS on %s: %w", config.Listen, err)
	}
	if config.Keep == nil {
		config.Keep = func() error { return nil }
	}
	err = b.start()
	b.door = openDoor(listener, keptServer{b.server.InProcessConn, config.Keep})
	b.close = sync.OnceFunc(func() {
		close(b.closing)
		b.door.stopReading()
		b.server.Shutdown()
		b.server.WaitForShutdown()
		b.door.clients.Wait()
	})
	if err != nil {
		b.Close()
		return nil, fmt.Errorf("start NATS: %w", err)
	}
	return b, nil
}

func storeOptions(storeDir string) *server.Options {
	return &server.Options{
		ServerName: "fermata",
		DontListen: true, // the door does
		NoSigs:     true,
		MaxPayload: 8 << 20, // an event can outgrow its commit when it is written as JSON

		JetStream:              true,
		StoreDir:               storeDir,
		JetStreamMaxMemory:     64 << 20,
		JetStreamMaxStore:      1 << 50, // by default, a stream's bound must fit in the disk's free space
		DisableJetStreamBanner: true,
	}
}

func (b *Broker) start() error {
	b.events = b.server.GlobalAccount()
	if err := b.events.AddStreamExport(relay.Subjects, nil); err != nil {
		return err
	}
	return startServer(b.server, b.logger)
}

func startServer(s *server.Server, logger *slog.Logger) error {
	log := serverLog{logger, make(chan error, 1)}
	s.SetLogger(log, false, false)
	s.Start()
	for len(log.fatal) == 0 {
		if s.ReadyForConnections(50 * time.Millisecond) {
			return nil
		}
	}
	return <-log.fatal
}

func checkAddress(address string) error {
	_, digits, err := net.SplitHostPort(address)
	if _, portErr := strconv.ParseUint(digits, 10, 16); err != nil || portErr != nil {
		return fmt.Errorf("start NATS: %q is not HOST:PORT, such as 127.0.0.1:8422", address)
	}
	return nil
}

// URL returns the address at which clients on this machine reach the server.
func (b *Broker) URL() string {
	address := *b.door.listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return "nats://" + address.String()
}

// Connect returns an in-process connection with all rights. The caller closes it.
func (b *Broker) Connect() (*nats.Conn, error) { return b.connect(b.server) }

// ConnectPublisher is Connect for a connection that waits for [Config.Keep], as a client's does.
func (b *Broker) ConnectPublisher() (*nats.Conn, error) { return b.connect(b.door.server) }

func (b *Broker) connect(to nats.InProcessConnProvider) (*nats.Conn, error) {
	return nats.Connect("", append(lasting(b.logger), nats.InProcessServer(to), nats.Token(b.ownToken))...)
}

// StopReading takes nothing more from clients, and returns once the server has what they sent before.
func (b *Broker) StopReading() { b.door.stopReading() }

// Close disconnects every client and stops the server.
func (b *Broker) Close() { b.close() }
