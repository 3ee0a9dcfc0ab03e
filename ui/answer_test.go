package ui_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/fermata/fermata/internal/base/host"
)

const contact = "contact=kim@example.com"

func TestAPlainPostNeedsOnlyTheFields(t *testing.T) {
	t.Parallel()
	s := serve(t)
	r := s.start("everything", nil)
	r.post(contact + "&limit=1.250,5&notes=a%0D%0Ab&channels=post&channels=phone" +
		"&address.city=Oslo&tags.0=x&api_key=&reference=other").want(200)
	r.wantOutputs(`"limit":1250.5`, `"notes":"a\nb"`, `"channels":["post","phone"]`, `"city":"Oslo"`, `"tags":["x"]`,
		`"reference":"Northwind"`, `"active":false`, `"key_was_kept":true`)

	r = s.start("everything", nil)
	r.upload(contact, "terms.txt", []byte("terms")).want(200)
	r.wantOutputs(`"name":"terms.txt"`, fmt.Sprintf("sha256:%x", sha256.Sum256([]byte("terms"))))
}

func TestErrorsKeepWhatWasTyped(t *testing.T) {
	t.Parallel()
	r := serve(t).start("everything", nil)
	before := r.events()
	refused := r.upload("contact=kim&limit=lots&starts=soon&notes=keep+me&region=us-east-2&colour=red", "terms.txt", []byte("terms"))
	refused.want(422, "4 things to correct", `href="#f-contact"`, `id="problem-f-contact"`, "Credit limit must be a number",
		`value="kim"`, `value="lots"`, `type="text" value="soon"`, "keep me", `value="us-east-2" selected`,
		"terms.txt", "“colour” is not a known field")
	if r.events() != before {
		t.Error("a refusal wrote events")
	}
	r.upload(refused.hidden()+contact+"&_remove=contract", "", nil).want(200).lacks("terms.txt")
	for range 2 {
		r.upload(refused.hidden()+contact, "", nil).want(200, "Thank you")
	}
	r.wantOutputs(`"name":"terms.txt"`, `"size":5`)
}

func TestSecretsAndUnreachableFieldsStayOffThePage(t *testing.T) {
	t.Parallel()
	r := serve(t).start("everything", nil)
	r.get().want(200, `type="password"`, "Leave this blank to keep it").lacks("prefilled-secret", "not-for-this-reader")
	r.post("api_key=typed-secret").want(422, "Enter this again").lacks("prefilled-secret", "typed-secret")
}

func TestMarkupStaysText(t *testing.T) {
	t.Parallel()
	r := serve(t).start("everything", map[string]any{"supplier": markup})
	r.get().want(200, "&lt;img").lacks("<img", "<b>")
	typed := url.Values{markup: {"x"}, "_submission": {markup}}
	for _, name := range []string{"contact", "website", "notes", "limit", "starts", "tier", "channels", "address.city", "tags.0", "extra"} {
		typed.Set(name, markup)
	}
	r.upload(typed.Encode(), "<b>.txt", []byte("x")).want(422, "&lt;b&gt;.txt").lacks("<img", "<b>")
}

func TestAProblemStandsBesideItsOwnRow(t *testing.T) {
	t.Parallel()
	r := serve(t).start("order", nil)
	r.post("items.0.product=&items.0.qty=&items.7.product=ink&items.7.qty=0").
		want(422, `id="problem-f-items.7.qty"`, "Items, Item 2, Quantity must be").lacks("problem-f-items.0")
	r.post("items.0.product=&items.0.qty=&items.7.product=ink&items.7.qty=2").want(200)
	r.wantOutputs(`"items":[{"product":"ink","qty":2}]`)
}

func TestWhatCannotBeReadIsRefused(t *testing.T) {
	t.Parallel()
	r := serve(t).start("everything", nil)
	long := "&notes=" + strings.Repeat("x", host.MaxRequestBytes)
	r.post(contact+long).want(413, "too large", "4 MiB")
	r.upload(contact+long, "", nil).want(413, "too large", "4 MiB")
	r.upload(contact, "big.bin", make([]byte, host.MaxFileBytes+1)).
		want(413, `id="problem-f-contract"`, `value="kim@example.com"`)
	r.post(contact+"&notes=%zz").want(400, "could not be read")
	r.post(`{"contact": "kim@example.com"}`, "Content-Type", "application/json").want(400, "takes a form")
	cut := "--b\r\nContent-Disposition: form-data; name=contact\r\n\r\nkim@example.com\r\n" +
		"--b\r\nContent-Disposition: form-data; name=notes\r\n\r\nhal"
	r.send(http.MethodPost, r.link, strings.NewReader(cut), "Content-Type", "multipart/form-data; boundary=b").want(400)
	r.post(contact).want(200)
}
