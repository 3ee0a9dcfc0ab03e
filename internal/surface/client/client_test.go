package client

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/fermata/fermata/workflow/fault"
)

func TestALostReplyIsToldFromARequestThatNeverLeft(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer server.Close()
	warns := func(method string) bool {
		t.Helper()
		_, err := Call[any](t.Context(), Client{URL: server.URL}, Route(method, "runs"))
		if !fault.Is(err, fault.Unavailable) {
			t.Fatalf("%s: got %v", method, err)
		}
		return strings.Contains(fault.From(err).Hint, "may have been carried out")
	}
	if !warns(http.MethodPost) {
		t.Error("a post whose reply was lost gives no warning")
	}
	if warns(http.MethodGet) {
		t.Error("a read gives the warning")
	}
	server.Close()
	if warns(http.MethodPost) {
		t.Error("a post that reached no server gives the warning")
	}
}
