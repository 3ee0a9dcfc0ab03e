package console

import (
	"context"
	"encoding/base64"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/fermata/fermata/ui/internal/signin"
	"github.com/fermata/fermata/ui/internal/web"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// A Site guards the console's pages and sends them inside its frame.
type Site struct {
	*web.Site
	SignIn *signin.Pages
}

// A Handler serves someone who has passed a guard.
type Handler func(w http.ResponseWriter, r *http.Request, who access.Principal)

// A Frame is what Layout knows of the request.
type Frame struct {
	who     access.Principal
	address *url.URL
	flash   string
}

type frameKey struct{}

func frameOf(ctx context.Context) Frame {
	f, _ := ctx.Value(frameKey{}).(Frame)
	return f
}

// forUsers shows a stranger the sign-in page, which leads back to the page asked for.
func (s *Site) forUsers(next Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		who, err := s.SignIn.Identify(r)
		if err != nil {
			s.Refuse(w, r, err)
			return
		}
		if who.Kind == access.KindUser {
			f := Frame{who: who, address: r.URL, flash: s.takeFlash(w, r)}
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
		s.SignIn.Ask(w, r, status, back)
	}
}

// ForAdmins keeps everyone else to the inbox. The engine still checks each call.
func (s *Site) ForAdmins(next Handler) http.HandlerFunc {
	return s.forUsers(func(w http.ResponseWriter, r *http.Request, who access.Principal) {
		switch {
		case who.IsAdmin():
			next(w, r, who)
		case r.URL.Path == "/":
			s.Redirect(w, r, "/inbox")
		default:
			s.Render(w, r, http.StatusForbidden, problemPage(web.Outcome{
				Tone: web.Warning, Icon: web.LockGlyph, Title: "This page is for administrators",
				Text: "Your account can answer the forms in its inbox.",
			}, frameOf(r.Context()).section()))
		}
	})
}

// WithInputs reads a post for its handler.
func (s *Site) WithInputs(next func(http.ResponseWriter, *http.Request, access.Principal, url.Values)) Handler {
	return func(w http.ResponseWriter, r *http.Request, who access.Principal) {
		posted, err := web.ReadPost(w, r, nil)
		if err != nil {
			s.Fail(w, r, err)
			return
		}
		next(w, r, who, posted.Inputs)
	}
}

// Present answers with an error, if there is one, or else with the page.
func (s *Site) Present(w http.ResponseWriter, r *http.Request, err error, page templ.Component) {
	if err != nil {
		s.Fail(w, r, err)
		return
	}
	s.Render(w, r, http.StatusOK, page)
}

// Fail answers with an error inside the console's frame.
func (s *Site) Fail(w http.ResponseWriter, r *http.Request, err error) {
	s.failToward(w, r, err, frameOf(r.Context()).section())
}

func (s *Site) failToward(w http.ResponseWriter, r *http.Request, err error, back Destination) {
	refusal := s.Report(w, r, err)
	o := web.Outcome{Tone: web.Danger, Icon: web.AlertGlyph, Title: "This could not be done", Text: web.Sentence(refusal.Message)}
	if refusal.Code == fault.NotFound {
		o.Tone, o.Icon, o.Title = web.Neutral, web.SearchGlyph, "Not found"
	}
	s.Render(w, r, refusal.Status(), problemPage(o, back))
}

const flashCookie = "fermata_flash"

// Conclude ends a post: with its error, or else at path, where the message is shown once.
func (s *Site) Conclude(w http.ResponseWriter, r *http.Request, err error, path, message string) {
	if err != nil {
		s.failToward(w, r, err, Destination{Label: "Go back", Path: path})
		return
	}
	s.SetCookie(w, flashCookie, "/", base64.RawURLEncoding.EncodeToString([]byte(message)), time.Minute)
	s.Redirect(w, r, path)
}

func (s *Site) takeFlash(w http.ResponseWriter, r *http.Request) string {
	cookie, err := r.Cookie(flashCookie)
	if err != nil {
		return ""
	}
	s.SetCookie(w, flashCookie, "/", "", 0)
	message, _ := base64.RawURLEncoding.DecodeString(cookie.Value) // a mangled message is not worth a refusal
	return string(message)
}

// A Destination is a link in the navigation or in a row of tabs.
type Destination struct {
	Label, Path string
	icon        web.Glyph
}

func (f Frame) destinations() []Destination {
	inbox := Destination{"Inbox", "/inbox", web.InboxGlyph}
	if !f.who.IsAdmin() {
		return []Destination{inbox}
	}
	return []Destination{
		{"Overview", "/", web.ChartGlyph}, inbox, {"Runs", "/runs", web.PlayGlyph}, {"Rule sets", "/rulesets", web.BranchGlyph},
		{"Proposals", "/proposals", web.ProposalGlyph}, {"Projects", "/projects", web.FolderGlyph},
		{"Settings", "/settings/", web.SlidersGlyph},
	}
}

// section leads to the part of the console that holds this page, or else to the reader's first page.
func (f Frame) section() Destination {
	all := f.destinations()
	d := all[max(0, slices.IndexFunc(all, func(d Destination) bool { return f.isUnder(d.Path) }))]
	d.Label = "Go to " + d.Label
	return d
}

func (f Frame) isUnder(path string) bool {
	return f.address.Path == path || path != "/" && strings.HasPrefix(f.address.Path, path)
}

// withQuery is the address of this page with one parameter set, or removed if value is empty.
func withQuery(ctx context.Context, name, value string) string {
	address := frameOf(ctx).address
	query := address.Query()
	if query.Del(name); value != "" {
		query.Set(name, value)
	}
	return web.Href(ctx, strings.TrimSuffix(address.EscapedPath()+"?"+query.Encode(), "?"))
}

var statusTones = map[string]web.Tone{
	"running": web.Info, "open": web.Info, "paused": web.Warning, "waiting": web.Warning, "pending": web.Warning, "held": web.Warning,
	"completed": web.Success, "accepted": web.Success, "passed": web.Success, "active": web.Success,
	"failed": web.Danger, "timed_out": web.Danger, "rejected": web.Danger,
}

// RefusalDetails lists the values or places that a refusal names.
func RefusalDetails(refusal *fault.Error) (details []web.Pointer) {
	for _, name := range slices.Sorted(maps.Keys(refusal.Fields)) {
		details = append(details, web.Pointer{Text: "“" + name + "” " + refusal.Fields[name]})
	}
	for _, p := range refusal.Problems {
		details = append(details, web.Pointer{Text: p.String()})
	}
	if len(details) == 0 {
		return []web.Pointer{{Text: web.Sentence(refusal.Message)}}
	}
	return details
}
