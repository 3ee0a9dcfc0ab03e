package oauth

import (
	"errors"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// browserSchemes mean something to the browser itself, so they cannot be an application's.
var browserSchemes = []string{
	"about",
	"blob",
	"chrome",
	"data",
	"file",
	"filesystem",
	"ftp",
	"javascript",
	"vbscript",
	"view-source",
	"ws",
	"wss",
}

// checkRedirect admits https, http on loopback, and an application's own scheme.
func checkRedirect(uri string) error {
	u, err := url.Parse(uri)
	switch {
	case err != nil || u.Scheme == "" || u.Opaque != "" || !isPlain(uri):
		return errors.New("must be a whole URI in ASCII, such as https://example.com/callback")
	case u.User != nil || strings.Contains(uri, "#"):
		return errors.New("cannot hold a user or a fragment")
	case slices.Contains(browserSchemes, u.Scheme), u.Scheme == "http" && !isLoopback(u), u.Scheme == "https" && u.Hostname() == "":
		return errors.New("must use https, http on a loopback address, or the application's own scheme")
	}
	return nil
}

// isPlain rules out what a browser would read otherwise than a person does.
func isPlain(uri string) bool {
	return !strings.ContainsFunc(uri, func(r rune) bool { return r <= ' ' || r > '~' || r == '\\' })
}

func isLoopback(u *url.URL) bool {
	address, _ := netip.ParseAddr(u.Hostname())
	return u.Scheme == "http" && (address.IsLoopback() || strings.EqualFold(u.Hostname(), "localhost"))
}

// redirect returns the URI to answer at. A client that has only one need not name it.
func (c *registration) redirect(asked string) (uri string, ok bool) {
	if asked == "" {
		return c.RedirectURIs[0], len(c.RedirectURIs) == 1
	}
	return asked, checkRedirect(asked) == nil &&
		slices.ContainsFunc(c.RedirectURIs, func(known string) bool { return portless(known) == portless(asked) })
}

// portless drops the port of a checked loopback URI, where a client listens on whichever is free.
func portless(uri string) string {
	u, _ := url.Parse(uri)
	if !isLoopback(u) {
		return uri
	}
	u.Host = strings.TrimSuffix(u.Host, ":"+u.Port())
	return u.String()
}
