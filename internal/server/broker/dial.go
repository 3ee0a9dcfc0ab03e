package broker

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
)

var errMalformedURL = errors.New("the NATS URL is not like nats://[USER:PASSWORD@]HOST:PORT; percent-encode any punctuation in a password")

// Dial returns a connection to an external server, or to one of a
// comma-separated list. It keeps trying for ever, also if the server is down
// now, so only a malformed URL is an error. Credentials are never logged.
func Dial(urls string, logger *slog.Logger) (*nats.Conn, error) {
	hosts, err := hostsOf(urls)
	if err != nil {
		return nil, err
	}
	logger = cmp.Or(logger, slog.Default()).With("server", hosts)
	var down bool // handlers run one at a time
	failed := func(_ *nats.Conn, err error) {
		if err != nil && !down {
			down = true
			logger.Warn("cannot reach NATS; still trying", "error", err)
		}
	}
	connected := func(*nats.Conn) {
		down = false
		logger.Info("connected to NATS")
	}
	nc, err := nats.Connect(urls, append(lasting(logger),
		nats.RetryOnFailedConnect(true),
		nats.IgnoreAuthErrorAbort(),
		nats.ConnectHandler(connected),
		nats.ReconnectHandler(connected),
		nats.DisconnectErrHandler(failed),
		nats.ReconnectErrHandler(failed),
	)...)
	if err != nil {
		return nil, fmt.Errorf("connect to NATS at %s: %w", hosts, err)
	}
	return nc, nil
}

// lasting returns the options of a connection that lives as long as the process.
func lasting(logger *slog.Logger) []nats.Option {
	var last string // handlers run one at a time
	return []nats.Option{
		nats.Name("fermata"),
		nats.MaxReconnects(-1),
		nats.ReconnectWait(500 * time.Millisecond),
		nats.ReconnectBufSize(-1), // a publish fails now, and does not land after its sender gave up
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			if err.Error() != last {
				last = err.Error()
				logger.Warn("NATS reported an error", "error", err)
			}
		}),
	}
}

// hostsOf returns the part of urls that is safe to show.
func hostsOf(urls string) (string, error) {
	var hosts []string
	for one := range strings.SplitSeq(urls, ",") {
		one = strings.TrimSpace(one)
		bare := !strings.Contains(one, "://")
		if bare {
			one = "nats://" + one
		}
		u, err := url.Parse(one) // its error would quote the URL
		if err != nil || u.Hostname() == "" {
			return "", errMalformedURL
		}
		// With "/", "?", "#" or "," in a password, its first part is taken for a host.
		if strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") || bare && u.User != nil && len(hosts) > 0 {
			return "", errMalformedURL
		}
		hosts = append(hosts, u.Host)
	}
	return strings.Join(hosts, ","), nil
}
