// Package web holds what all pages share: the layout, inputs, stylesheets and scripts, and how a post is
// read and a page or a refusal is sent. It knows no service.
package web

import (
	"context"
	"log/slog"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/a-h/templ"
)

// A Site knows where the pages are served, and sends them.
type Site struct {
	// BaseURL has no slash at its end.
	BaseURL string
	Logger  *slog.Logger

	base *url.URL
}

// New takes a base URL that the engine has checked.
func New(baseURL string, logger *slog.Logger) *Site {
	base, _ := url.Parse(baseURL)
	return &Site{BaseURL: baseURL, Logger: logger, base: base}
}

type basePathKey struct{}

// Render sends a page, inside which [Href] knows the base path.
func (s *Site) Render(w http.ResponseWriter, r *http.Request, status int, page templ.Component) {
	ctx := context.WithValue(r.Context(), basePathKey{}, s.base.EscapedPath())
	templ.Handler(page, templ.WithStatus(status)).ServeHTTP(w, r.WithContext(ctx))
}

// Href is the address of one of the site's paths, for use inside a page.
func Href(ctx context.Context, path string) string {
	base, _ := ctx.Value(basePathKey{}).(string)
	return base + path
}

// Redirect sends the browser on to one of the site's paths.
func (s *Site) Redirect(w http.ResponseWriter, r *http.Request, path string) {
	http.Redirect(w, r, s.base.EscapedPath()+path, http.StatusSeeOther)
}

// OwnPath turns a visitor's text into one of the site's paths, with its query: "/" if it leads
// anywhere else. The text may begin with the base URL's own path.
func (s *Site) OwnPath(text string) string {
	u, err := url.Parse(text)
	if err != nil || !strings.HasPrefix(text, "/") || u.Host != "" || strings.Contains(u.Path, `\`) ||
		path.Clean(u.Path) != strings.TrimSuffix(u.Path, "/") {
		return "/"
	}
	if rest, ok := strings.CutPrefix(u.RequestURI(), s.base.EscapedPath()+"/"); ok {
		return "/" + rest
	}
	return u.RequestURI()
}

// SetCookie sets a cookie for one of the site's paths and those below it. An empty value removes it.
func (s *Site) SetCookie(w http.ResponseWriter, name, path, value string, lifetime time.Duration) {
	cookie := &http.Cookie{
		Name: name, Value: value, Path: s.base.EscapedPath() + path, MaxAge: int(lifetime.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: s.base.Scheme == "https",
	}
	if value == "" {
		cookie.MaxAge = -1
	}
	http.SetCookie(w, cookie)
}
