package oauth

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestMetadataDocuments(t *testing.T) {
	site := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		more := map[string]string{
			"/another":  `, "client_id": "https://example.com/client"`,
			"/secret":   `, "token_endpoint_auth_method": "client_secret_basic"`,
			"/insecure": `, "redirect_uris": ["http://example.com/cb"]`,
			"/large":    strings.Repeat(" ", maxBodyBytes),
		}
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/good", http.StatusFound)
		case "/page":
			_, _ = io.WriteString(w, "<html>")
		case "/slow":
			<-r.Context().Done()
		default:
			fmt.Fprintf(w, `{"client_id": "https://%s%s", "client_name": "Editor", "redirect_uris": ["cursor://a/b"]%s}`, r.Host, r.URL.Path, more[r.URL.Path])
		}
	}))
	defer site.Close()
	reader := NewReader(nil, []string{site.Listener.Addr().String()})
	reader.documents.Transport.(*http.Transport).TLSClientConfig = site.Client().Transport.(*http.Transport).TLSClientConfig

	if c, err := reader.fetch(t.Context(), site.URL+"/good"); err != nil || c.Name != "Editor" {
		t.Errorf("got %+v, %v", c, err)
	}
	refuses := func(path, want string) {
		t.Helper()
		if _, err := reader.fetch(t.Context(), site.URL+path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
	for path, want := range map[string]string{
		"": "must have a path", "/a/../good": "dot segment", "/good#a": "fragment", "/moved": "status 302", "/page": "JSON object",
		"/large": "at most 16384 bytes", "/another": "not its own URL", "/secret": "must be none", "/insecure": "must use https",
	} {
		refuses(path, want)
	}
	reader.documents.Timeout /= documentTimeout / time.Millisecond
	refuses("/slow", "Timeout")
}
