package api_test

import (
	"io"
	"math/rand/v2"
	"testing"

	"github.com/fermata/fermata/internal/base/host"
)

func (r reply) downloads(disposition, content string) {
	r.t.Helper()
	if r.body != content {
		r.t.Errorf("%s: got %q, want %q", r.route, r.body, content)
	}
	r.sends("Content-Disposition", disposition).sends("X-Content-Type-Options", "nosniff").
		sends("Content-Security-Policy", "sandbox; default-src 'none'")
}

func TestFilesAreNeverServedAsPages(t *testing.T) {
	c := serve(t)
	const file, page = "files/storage/a/caf%C3%A9.html", "<h1>Hi</h1>"
	c.call("PUT "+file, page, "Content-Type", "text/html").is(200).has("path", "a/café.html").has("size", "11")
	c.call("GET "+file, "").is(200).downloads("attachment; filename*=utf-8''caf%C3%A9.html", page)
	c.call("GET "+file, "", "Range", "bytes=4-5").is(206).downloads("attachment; filename*=utf-8''caf%C3%A9.html", "Hi")
	c.call("GET files/storage?prefix=a/", "").is(200).has("files.*.path", "a/café.html")
	c.call("GET files/storage?prefix=b/", "").is(200).has("files", "[]")
	c.call("DELETE "+file, "").is(204)
	c.call("GET "+file, "").refuses(404, "not_found")

	run, _ := c.pause(`{"amount": 1}`)
	c.call("PUT runs/"+run+"/files/a.html", page).is(200)
	c.call("GET runs/"+run+"/files/a.html", "").is(200).downloads("attachment; filename=a.html", page)
	c.wrote(run, paused+" file.attached")
}

func TestRefusedFilesStoreNothing(t *testing.T) {
	c := serve(t)
	agent := c.agent(`"storage": "write", "storage_prefix": "invoices/2025"`)
	for _, path := range []string{
		"invoices/2025-old/a", "invoices/2025/../a", "invoices/2025/%2E%2E/a", "invoices/2025/..%2Fa", "invoices/2025//a", "invoices/2025/",
	} {
		if r := agent.call("PUT files/storage/"+path, "a"); r.status < 400 || r.status >= 500 {
			t.Errorf("%s: %d %s", path, r.status, r.body)
		}
	}
	c.stream("PUT files/storage/large", io.LimitReader(rand.NewChaCha8([32]byte{}), host.MaxFileBytes+1)).
		refuses(413, "too_large", "50 MiB")
	c.call("GET files/storage", "").is(200).has("files", "[]")
	agent.call("PUT files/storage/invoices/2025/a", "a").is(200)
}

func TestAnUploadIsTheValueOfAFileField(t *testing.T) {
	c := serve(t)
	upload := c.call("POST uploads?name=receipt.pdf", "%PDF-", "Content-Type", "application/x-www-form-urlencoded").is(200)
	run, _ := c.pause(`{"amount": 1, "receipt": ` + upload.body + `}`)
	c.call("GET runs/"+run+"/detail", "").is(200).has("context.receipt.size", "5").has("context.receipt.type", "application/pdf")
}
