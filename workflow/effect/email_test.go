package effect

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	gomail "github.com/wneessen/go-mail"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/testkit/mailbox"
)

var hello = params{"to": "a@example.com", "subject": "Hello"}

func newMailer(t *testing.T, url string) *Mailer {
	t.Helper()
	m, err := NewMailer(url, "Approvals <approvals@example.org>")
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func file(name string, size int) params {
	return params{"name": name, "type": "text/plain; charset=utf-8", "size": size, "digest": "sha256:0"}
}

func TestMailArrivesWhole(t *testing.T) {
	box := mailbox.Start(t, mailbox.Options{})
	result := succeed(t, Email(newMailer(t, box.URL)), params{
		"to": "a@example.com", "cc": []any{"b@example.com"}, "bcc": "c@example.com", "reply_to": "d@example.com",
		"subject": holes("Pay «Zoë\r\nBcc: e@example.com»?"),
		"body":    holes("**Why:** «<b>*x*</b>»\n\n[Open](«https://example.com/f/abc»)"),
		"attach":  []any{file("café.txt", 9), nil},
	})
	got := box.Next(t)
	same(t, got.From, "approvals@example.org")
	same(t, got.To, `["a@example.com","b@example.com","c@example.com"]`)
	same(t, got.Subject, "Pay Zoë Bcc: e@example.com?")
	same(t, got.Header.Get("Bcc")+got.Header.Get("Reply-To"), "<d@example.com>")
	same(t, got.Header.Get("Message-Id"), result["message_id"].(string))
	same(t, got.Attachments, `{"café.txt":"CAFÉ.TXT"}`)
	same(t, got.Link(), "https://example.com/f/abc")
	if !strings.Contains(got.HTML, "<strong>Why:</strong> &lt;b&gt;*x*&lt;/b&gt;") ||
		!strings.Contains(got.HTML, `href="https://example.com/f/abc"`) {
		t.Errorf("HTML: %s", got.HTML)
	}
}

func TestMessageIDFollowsTheIdempotencyKey(t *testing.T) {
	box := mailbox.Start(t, mailbox.Options{})
	m := newMailer(t, box.URL)
	ids := map[string]bool{}
	for _, key := range []string{"second", "third"} {
		succeed(t, Email(m), hello)
		other := Call{IdempotencyKey: key, Params: map[string]any{"to": "a@example.com", "subject": "Sign in", "body": "Hi"}}
		if _, err := Email(m).Perform(t.Context(), other); err != nil {
			t.Fatal(err)
		}
		ids[box.Next(t).Header.Get("Message-Id")], ids[box.Next(t).Header.Get("Message-Id")] = true, true
	}
	if len(ids) != 3 {
		t.Errorf("two attempts and two other mails have the ids %v", ids)
	}
}

func TestAddressesAsPeopleWriteThem(t *testing.T) {
	box := mailbox.Start(t, mailbox.Options{})
	action := Email(newMailer(t, box.URL))
	for _, to := range []any{
		"a@example.com,b@example.com", " a@example.com; b@example.com; ", "a@example.com\r\n\r\nb@example.com\r\n",
		`"Lee, A" <a@example.com>, Zoë <b@example.com>`, []any{"a@example.com", nil, "", "b@example.com", "A@example.com"},
	} {
		succeed(t, action, params{"to": to, "subject": "Hello"})
		same(t, box.Next(t).To, `["a@example.com","b@example.com"]`)
	}
	for _, to := range []any{[]any{}, "finance", "a@example.com\r\nBcc: b@example.com", 7} {
		fail(t, action, params{"to": to, "subject": "Hello"}, "invalid_parameters!")
	}
	fail(t, action, params{"to": "a@example.com", "subject": "Hello", "attach": "a.txt"}, "invalid_parameters!")
	fail(t, action, params{"to": "a@example.com", "subject": "Hello", "attach": file("a", maxAttachedBytes+1)}, "invalid_parameters!")
	same(t, box.Unread(), "0")
}

func TestMailOverTLSWithAPassword(t *testing.T) {
	certified, roots := listenTLS(t, echo)
	for _, implicit := range []bool{false, true} {
		box := mailbox.Start(t, mailbox.Options{TLS: certified.TLS, ImplicitTLS: implicit, User: "bot@example.org", Password: "p/s3cret"})
		m, wrong := newMailer(t, box.URL), newMailer(t, strings.Replace(box.URL, "s3cret", "s3cret2", 1))
		fail(t, Email(m), hello, "tls_failed!")
		m.tls.RootCAs, wrong.tls.RootCAs = roots, roots
		if e := fail(t, Email(wrong), hello, "mail_refused!"); strings.Contains(e.Message, "s3cret") {
			t.Error(e)
		}
		succeed(t, Email(m), hello)
		same(t, box.Next(t).Encrypted, "true")
	}
	succeed(t, Email(newMailer(t, mailbox.Start(t, mailbox.Options{User: "bot", Password: "p"}).URL)), hello)
}

func TestMailServerURLs(t *testing.T) {
	for url, want := range map[string]struct {
		port   int
		policy gomail.TLSPolicy
	}{
		"smtp://mail.example.com":     {25, gomail.TLSOpportunistic},
		"SMTP://u:p@mail.example.com": {587, gomail.TLSMandatory},
		"smtp://u:p@10.0.0.1:25":      {25, gomail.TLSMandatory},
		"smtp://u:p@localhost:1025/":  {1025, gomail.TLSOpportunistic},
		"smtps://mail.example.com":    {465, gomail.NoTLS},
	} {
		if m := newMailer(t, url); m.port != want.port || m.startTLS() != want.policy {
			t.Errorf("%s: port %d, %v", url, m.port, m.startTLS())
		}
	}
	for _, url := range []string{"", "mail.example.com:25", "smtp://u:s3cret/x@example.com", "smtp://u:s3cret@example.com:0"} {
		if _, err := NewMailer(url, ""); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%q: %v", url, err)
		}
	}
	if _, err := NewMailer("smtp://mail.example.com", "nobody"); err == nil {
		t.Error("a sender that is no address was accepted")
	}
}

func TestWhichMailFailuresAreRetried(t *testing.T) {
	box := mailbox.Start(t, mailbox.Options{Refuse: map[string]int{"busy@example.com": 451, "gone@example.com": 550}})
	action := Email(newMailer(t, box.URL))
	fail(t, action, params{"to": "busy@example.com", "subject": "Hello"}, "mail_refused")
	fail(t, action, params{"to": "gone@example.com", "subject": "Hello"}, "mail_refused!")
	fail(t, Email(nil), hello, "not_configured!")
	same(t, Email(nil).Missing+action.Missing, "--smtp")
}

func TestAnUnreadableAttachmentSendsNothing(t *testing.T) {
	box := mailbox.Start(t, mailbox.Options{})
	action := Email(newMailer(t, box.URL))
	values, _ := expr.Normalize(params{"to": "a@example.com", "subject": "Broken", "attach": file("a.txt", 5)})
	_, err := action.Perform(t.Context(), Call{Params: values.(params), Open: func(any) (io.ReadCloser, error) {
		return io.NopCloser(iotest.ErrReader(io.ErrUnexpectedEOF)), nil
	}})
	if err == nil {
		t.Error("the attempt succeeded")
	}
	succeed(t, action, hello)
	same(t, box.Next(t).Subject, "Hello")
}

func TestCancellingHangsUpOnASilentServer(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	action, ended := Email(newMailer(t, "smtp://"+listener.Addr().String())), make(chan error)
	go func() {
		_, err := perform(ctx, action, hello)
		ended <- err
	}()
	conn, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAddressesAreBounded(t *testing.T) {
	box := mailbox.Start(t, mailbox.Options{})
	action := Email(newMailer(t, box.URL))
	var to []any
	for i := range 101 {
		to = append(to, fmt.Sprintf("a%d@example.com", i))
	}
	fail(t, action, params{"to": to, "subject": "Hello"}, "invalid_parameters!")
	succeed(t, action, params{"to": to[:100], "subject": "Hello"})
	same(t, len(box.Next(t).To), "100")
}

func TestMailConnectionsAreBounded(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	accept := func() net.Conn {
		conn, err := listener.Accept()
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close() })
		return conn
	}
	action := Email(newMailer(t, "smtp://"+listener.Addr().String()))
	ctx, cancel := context.WithCancel(t.Context())
	var calls sync.WaitGroup
	defer calls.Wait()
	defer cancel()
	for range 4 {
		calls.Go(func() { _, _ = perform(ctx, action, hello) })
		accept()
	}
	brief, stop := context.WithTimeout(ctx, 50*time.Millisecond)
	defer stop()
	if _, err := perform(brief, action, hello); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	// Connections are accepted in order, so a fifth mail's would come before this one.
	marker, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer marker.Close()
	same(t, accept().RemoteAddr().String(), marker.LocalAddr().String())
}
