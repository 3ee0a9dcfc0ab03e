package oauth

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"unicode"
)

const (
	maxNameBytes = 100
	// maxRedirectBytes bounds a client's redirect URIs together, which keeps its id short enough for a URL.
	maxRedirectBytes = 1500
	maxRedirects     = 10
)

// A registration is the part of a client's metadata that matters here.
type registration struct {
	Name         string   `json:"client_name"`
	RedirectURIs []string `json:"redirect_uris"`
}

// clean makes the name one short line that cannot hide or reorder the text around it.
func (c *registration) clean() {
	name := strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, c.Name)
	name = strings.Join(strings.Fields(name), " ")
	c.Name = cmp.Or(strings.ToValidUTF8(name[:min(len(name), maxNameBytes)], ""), "Unnamed client")
}

func (c *registration) checkRedirects() error {
	if n := len(c.RedirectURIs); n == 0 || n > maxRedirects || len(strings.Join(c.RedirectURIs, "")) > maxRedirectBytes {
		return fmt.Errorf("redirect_uris must list 1 to %d URIs, of %d bytes in all", maxRedirects, maxRedirectBytes)
	}
	for i, uri := range c.RedirectURIs {
		if err := checkRedirect(uri); err != nil {
			return fmt.Errorf("redirect_uris[%d] %w", i, err)
		}
	}
	return nil
}

// readJSON takes a byte order mark, as an editor may have saved one.
func readJSON(body io.Reader, into any) error {
	text, err := io.ReadAll(body)
	if err != nil {
		return err
	}
	return json.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), into)
}

// register answers with the metadata that apply, which RFC 7591 lets differ from those asked for.
func (s server) register(w http.ResponseWriter, r *http.Request) {
	var c registration
	if readJSON(r.Body, &c) != nil {
		refuse(
			w,
			"invalid_client_metadata",
			fmt.Sprintf("the body must be a JSON object of at most %d bytes, with a list of redirect_uris", maxBodyBytes),
		)
		return
	}
	if err := c.checkRedirects(); err != nil {
		refuse(w, "invalid_redirect_uri", err.Error())
		return
	}
	c.clean()
	answer(w, http.StatusCreated, object{
		"client_id": s.engine.Identity.SignClient(c.encode()), "client_name": c.Name, "redirect_uris": c.RedirectURIs,
		"token_endpoint_auth_method": "none", "grant_types": grantTypes, "response_types": []string{"code"},
	})
}

// encode gives one line for each member; none can hold a line break.
func (c *registration) encode() []byte {
	return []byte(c.Name + "\n" + strings.Join(c.RedirectURIs, "\n"))
}

func decodeRegistration(signed []byte) registration {
	lines := strings.Split(string(signed), "\n")
	return registration{lines[0], lines[1:]}
}
