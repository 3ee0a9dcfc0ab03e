package ui

import (
	"context"
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// A consoleHandler serves someone who has passed a guard.
type consoleHandler func(w http.ResponseWriter, r *http.Request, who access.Principal)

// A frame is what consoleLayout knows of the request.
type frame struct {
	who     access.Principal
	address *url.URL
	flash   string
}

type frameKey struct{}

func frameOf(ctx context.Context) frame {
	f, _ := ctx.Value(frameKey{}).(frame)
	return f
}

// forUsers shows a stranger the sign-in page, which leads back to the page asked for.
func (s *site) forUsers(next consoleHandler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		who, err := s.identify(r)
		if err != nil {
			s.refuse(w, r, err)
			return
		}
		if who.Kind == access.KindUser {
			f := frame{who: who, address: r.URL, flash: s.takeFlash(w, r)}
			next(w, r.WithContext(context.WithValue(r.Context(), frameKey{}, f)), who)
			return
		}
		status, back := http.StatusUnauthorized, "/"
		if r.Method == http.MethodGet {
			back = r.URL.RequestURI()
		}
		if r.URL.Path == "/" {
			status = http.StatusOK
		}
		s.render(w, r, status, signInPage(s.signInView(back)))
	}
}

// forAdmins keeps everyone else to the inbox. The engine still checks each call.
func (s *site) forAdmins(next consoleHandler) http.HandlerFunc {
	return s.forUsers(func(w http.ResponseWriter, r *http.Request, who access.Principal) {
		switch {
		case who.IsAdmin():
			next(w, r, who)
		case r.URL.Path == "/":
			s.redirect(w, r, "/inbox")
		default:
			s.render(w, r, http.StatusForbidden, problemPage(outcome{warning, lockGlyph, "This page is for administrators", "Your account can answer the forms in its inbox."}, frameOf(r.Context()).section()))
		}
	})
}

// withInputs reads a post for its handler.
func (s *site) withInputs(next func(http.ResponseWriter, *http.Request, access.Principal, url.Values)) consoleHandler {
	return func(w http.ResponseWriter, r *http.Request, who access.Principal) {
		posted, err := readPost(w, r, nil)
		if err != nil {
			s.fail(w, r, err)
			return
		}
		next(w, r, who, posted.inputs)
	}
}

// present answers with an error, if there is one, or else with the page.
func (s *site) present(w http.ResponseWriter, r *http.Request, err error, page templ.Component) {
	if err != nil {
		s.fail(w, r, err)
		return
	}
	s.render(w, r, http.StatusOK, page)
}

// fail answers with an error inside the console's frame.
func (s *site) fail(w http.ResponseWriter, r *http.Request, err error) {
	s.failToward(w, r, err, frameOf(r.Context()).section())
}

func (s *site) failToward(w http.ResponseWriter, r *http.Request, err error, back destination) {
	refusal := s.report(w, r, err)
	o := outcome{danger, alertGlyph, "This could not be done", sentence(refusal.Message)}
	if refusal.Code == fault.NotFound {
		o.tone, o.icon, o.title = neutral, searchGlyph, "Not found"
	}
	s.render(w, r, refusal.Status(), problemPage(o, back))
}

const flashCookie = "fermata_flash"

// conclude ends a post: with its error, or else at path, where the message is shown once.
func (s *site) conclude(w http.ResponseWriter, r *http.Request, err error, path, message string) {
	if err != nil {
		s.failToward(w, r, err, destination{label: "Go back", path: path})
		return
	}
	s.setCookie(w, flashCookie, "/", base64.RawURLEncoding.EncodeToString([]byte(message)), time.Minute)
	s.redirect(w, r, path)
}

func (s *site) takeFlash(w http.ResponseWriter, r *http.Request) string {
	cookie, err := r.Cookie(flashCookie)
	if err != nil {
		return ""
	}
	s.setCookie(w, flashCookie, "/", "", 0)
	message, _ := base64.RawURLEncoding.DecodeString(cookie.Value) // a mangled message is not worth a refusal
	return string(message)
}

// A destination is a link in the navigation or in a row of tabs.
type destination struct {
	label, path string
	icon        glyph
}

func (f frame) destinations() []destination {
	inbox := destination{"Inbox", "/inbox", inboxGlyph}
	if !f.who.IsAdmin() {
		return []destination{inbox}
	}
	return []destination{
		{"Overview", "/", chartGlyph}, inbox, {"Runs", "/runs", playGlyph}, {"Rule sets", "/rulesets", branchGlyph},
		{"Proposals", "/proposals", proposalGlyph}, {"Projects", "/projects", folderGlyph}, {"Settings", "/settings/", slidersGlyph},
	}
}

// section leads to the part of the console that holds this page, or else to the reader's first page.
func (f frame) section() destination {
	all := f.destinations()
	d := all[max(0, slices.IndexFunc(all, func(d destination) bool { return f.isUnder(d.path) }))]
	d.label = "Go to " + d.label
	return d
}

func (f frame) isUnder(path string) bool {
	return f.address.Path == path || path != "/" && strings.HasPrefix(f.address.Path, path)
}

// withQuery is the address of this page with one parameter set, or removed if value is empty.
func withQuery(ctx context.Context, name, value string) string {
	address := frameOf(ctx).address
	query := address.Query()
	if query.Del(name); value != "" {
		query.Set(name, value)
	}
	return href(ctx, strings.TrimSuffix(address.EscapedPath()+"?"+query.Encode(), "?"))
}

var statusTones = map[string]tone{
	"running": info, "open": info, "paused": warning, "waiting": warning, "pending": warning, "held": warning,
	"completed": success, "accepted": success, "passed": success, "active": success,
	"failed": danger, "timed_out": danger, "rejected": danger,
}
