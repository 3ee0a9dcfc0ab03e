package redact_test

import (
	"encoding/base64"
	"net/url"
	"strings"
	"testing"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/redact"
)

func TestText(t *testing.T) {
	const odd = `Pa "ss"/wörd&1`
	basic := func(user, password string) string {
		return base64.RawStdEncoding.EncodeToString([]byte(user + ":" + password))
	}
	for _, c := range []struct{ secret, public, text, want string }{
		{secret: odd, text: "got " + odd + ".", want: "got *."},
		{secret: odd, text: "?k=" + url.QueryEscape(odd) + "&n=1", want: "?k=*&n=1"},
		{secret: odd, text: url.QueryEscape(expr.Text([]any{odd})), want: "%5B%22*%22%5D"},
		{secret: odd, text: "Basic " + basic("u", odd), want: "Basic *"},
		{secret: odd, text: "Basic%20" + basic("user", odd) + "&n=1", want: "Basic%*&n=1"},
		{secret: "clé-secrète", text: "Bearer clÃ©-secrÃ¨te", want: "Bearer *"},
		{secret: "key-1234\n", text: `"key-1234"`, want: `"*"`},
		{secret: "Tenant-X", text: "no such host tenant-x.example.com", want: "no such host *.example.com"},
		{secret: "12", text: "12 is not 120, 312 or pin%3D12", want: "* is not 120, 312 or pin%3D*"},
		{secret: "12", text: "Basic " + basic("u", "12"), want: "Basic *"},
		{secret: "Evil", public: "Evil Corp", text: "Pay Evil Corp, said Evil", want: "Pay Evil Corp, said *"},
		{secret: "Evil Corp", public: "Evil Corp", text: "Pay Evil Corp", want: "Pay Evil Corp"},
		{secret: "", text: "nothing to hide", want: "nothing to hide"},
	} {
		got := redact.New([]string{c.secret}, []string{c.public}).Text(c.text)
		if want := strings.ReplaceAll(c.want, "*", expr.Hidden); got != want {
			t.Errorf("with the secret %q, %q gives %q, want %q", c.secret, c.text, got, want)
		}
	}
}
