package web

import (
	"net/http"
	"strings"
)

var protectiveHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
		"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
	"Cache-Control":          "no-store",
	"Referrer-Policy":        "no-referrer",
	"X-Content-Type-Options": "nosniff",
	"X-Frame-Options":        "DENY",
	"X-Robots-Tag":           "noindex, nofollow",
}

// Protect keeps a page's address, which may be a credential, from leaking, and refuses posts from other sites.
func (s *Site) Protect(next http.Handler) http.Handler {
	origins := http.NewCrossOriginProtection()
	// A proxy may rewrite Host. The call fails only for a base URL that the engine refuses.
	_ = origins.AddTrustedOrigin(strings.ToLower(s.base.Scheme + "://" + s.base.Host))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range protectiveHeaders {
			w.Header().Set(name, value)
		}
		// Over plain HTTP a browser sends no Sec-Fetch-Site, so only Origin can vouch for its posts,
		// and no-referrer would blank that. Other sites still get no referrer.
		if r.Header.Get("Sec-Fetch-Site") == "" && r.Header.Get("Upgrade-Insecure-Requests") != "" {
			w.Header().Set("Referrer-Policy", "same-origin")
		}
		if origins.Check(r) != nil {
			s.Render(w, r, http.StatusForbidden, OutcomePage(fromAnotherSite))
			return
		}
		next.ServeHTTP(w, r)
	})
}
