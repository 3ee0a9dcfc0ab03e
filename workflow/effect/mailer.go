package effect

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/mail"
	"net/netip"
	"net/textproto"
	"net/url"
	"strconv"
	"strings"
	"time"

	gomail "github.com/wneessen/go-mail"
)

const (
	maxMailConnections = 4
	// mailTimeout bounds the greeting, and then the message.
	mailTimeout = 2 * time.Minute
)

// errNotSMTP never quotes the URL, which may hold a password.
var errNotSMTP = errors.New("the mail server's URL must read smtp://HOST:PORT or smtps://HOST:PORT, " +
	"with USER:PASSWORD@ before the host to sign in (write / ? # % in them as %2F %3F %23 %25)")

// A Mailer sends mail through one SMTP server. It is safe for concurrent use.
type Mailer struct {
	host        string
	port        int
	user        *url.Userinfo
	implicitTLS bool
	tls         *tls.Config
	from        *mail.Address
	connections chan struct{}
}

// NewMailer returns a Mailer for smtp://[USER:PASSWORD@]HOST[:PORT] or smtps://...; it does not connect.
//
// smtp uses STARTTLS where it is offered, and requires it before a password goes
// to a host that is not loopback. Its port is by default 587 with a user and 25
// without; that of smtps is 465. from is the usual sender: by default the user,
// if that is an address, else fermata@localhost.
func NewMailer(smtpURL, from string) (*Mailer, error) {
	u, err := url.Parse(strings.TrimSpace(smtpURL))
	if err != nil || u.Scheme != "smtp" && u.Scheme != "smtps" || u.Hostname() == "" || len(u.Path) > 1 || u.RawQuery+u.Fragment != "" {
		return nil, errNotSMTP
	}
	m := &Mailer{
		host: u.Hostname(), user: u.User, implicitTLS: u.Scheme == "smtps",
		tls: &tls.Config{ServerName: u.Hostname()}, connections: make(chan struct{}, maxMailConnections),
	}
	usualPort, usualFrom := "25", "Fermata <fermata@localhost>"
	if m.implicitTLS {
		usualPort = "465"
	} else if m.user != nil {
		usualPort = "587"
	}
	if m.port, err = strconv.Atoi(cmp.Or(u.Port(), usualPort)); err != nil || m.port < 1 || m.port > 65535 {
		return nil, errNotSMTP
	}
	if strings.Contains(m.user.Username(), "@") {
		usualFrom = m.user.Username()
	}
	if m.from, err = mail.ParseAddress(cmp.Or(strings.TrimSpace(from), usualFrom)); err != nil {
		return nil, fmt.Errorf("the sender %q is no e-mail address such as name@example.com", from)
	}
	return m, nil
}

func (m *Mailer) deliver(ctx context.Context, message *gomail.Msg) error {
	select {
	case m.connections <- struct{}{}:
		defer func() { <-m.connections }()
	case <-ctx.Done():
		return ctx.Err()
	}
	err := m.converse(ctx, message)
	switch {
	case message.IsDelivered():
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	if explained := explainConnection(m.host, err); explained != nil {
		return explained
	}
	code := 0
	if refusal, ok := errors.AsType[*gomail.SendError](err); ok {
		code = refusal.ErrorCode()
	} else if refusal, ok := errors.AsType[*textproto.Error](err); ok {
		code = refusal.Code
	}
	return &Error{Code: "mail_refused", Message: fmt.Sprintf("%s did not take the mail: %.500v", m.host, err), Permanent: code >= 500}
}

func (m *Mailer) converse(ctx context.Context, message *gomail.Msg) error {
	// go-mail heeds a context only while it dials, and leaves a failed connection open.
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	dial := func(_ context.Context, network, address string) (net.Conn, error) {
		conn, err := (&net.Dialer{Timeout: connectTimeout}).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, func() { _ = conn.Close() })
		if m.implicitTLS {
			return tls.Client(conn, m.tls), nil
		}
		return conn, nil
	}
	options := []gomail.Option{
		gomail.WithPort(m.port), gomail.WithDialContextFunc(dial), gomail.WithTimeout(mailTimeout),
		gomail.WithTLSConfig(m.tls), gomail.WithTLSPolicy(m.startTLS()), gomail.WithoutNoop(), gomail.WithoutRset(),
	}
	if m.user != nil {
		password, _ := m.user.Password()
		// startTLS has settled whether these may go unencrypted.
		options = append(options, gomail.WithUsername(m.user.Username()), gomail.WithPassword(password),
			gomail.WithOpportunisticSMTPAuth(gomail.SMTPAuthPlainNoEnc, gomail.SMTPAuthLoginNoEnc))
	}
	client, err := gomail.NewClient(m.host, options...)
	if err != nil {
		return err
	}
	if err := client.DialWithContext(ctx); err != nil {
		return err
	}
	if err := client.Send(message); err != nil {
		return err // no QUIT: it would end, and so deliver, a half-written message
	}
	return client.Close()
}

func (m *Mailer) startTLS() gomail.TLSPolicy {
	address, _ := netip.ParseAddr(m.host)
	switch {
	case m.implicitTLS:
		return gomail.NoTLS
	case m.user != nil && !address.IsLoopback() && !strings.EqualFold(m.host, "localhost"):
		return gomail.TLSMandatory
	}
	return gomail.TLSOpportunistic
}
