package runs

import (
	"cmp"
	"context"
	"io"
	"slices"
	"time"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/base/permit"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/internal/files"
	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// A FormSummary is what a paused run waits on, as one caller may see it.
type FormSummary struct {
	// URL and Title go only to the token that started the run, to administrators,
	// to assignees, and to tokens in scope if the form allows agents.
	URL   string `json:"url,omitempty"`
	Title string `json:"title,omitempty"`
	// PersonOnly says that URL is not the bearer link: it opens only for a person who signs in.
	PersonOnly bool `json:"person_only,omitempty"`
	// Assigned says that only named people may answer. WaitingFor lists those who have yet to.
	Assigned    bool      `json:"assigned,omitempty"`
	WaitingFor  []string  `json:"waiting_for,omitempty"`
	ExpiresAt   time.Time `json:"expires_at,omitzero"`
	UsesLeft    int       `json:"uses_left"`
	AllowAgents bool      `json:"allow_agents"`
	// Held says that it takes no answer, and has no deadline, until the operator releases it after a restore.
	Held bool `json:"held,omitempty"`
	// CanSubmit says whether this caller may answer.
	CanSubmit bool `json:"can_submit"`
}

// An OpenForm is a form with its run.
type OpenForm struct {
	RunID   string `json:"run_id"`
	Ruleset string `json:"ruleset"`
	FormSummary
}

// A Form is all that is needed to answer.
type Form struct {
	OpenForm
	// Description is Markdown. To render it, use DescriptionParts, whose holes are plain text.
	Description string `json:"description,omitempty"`
	// Described lists the fields with their prefills, as [forms.Fields.Describe] does.
	Described []map[string]any `json:"fields"`
	Schema    map[string]any   `json:"schema"`
	// Quorum is the number of answers needed, of which Answers have been given.
	Quorum  int `json:"quorum,omitempty"`
	Answers int `json:"answers,omitempty"`

	RulesetTitle     string      `json:"-"`
	DescriptionParts []expr.Part `json:"-"`
	// Fields hold the prefills of secret fields unmasked. They must not be changed.
	Fields      forms.Fields `json:"-"`
	CanHandOver bool         `json:"-"`
	// Refusal says why this caller may not answer, or is nil.
	Refusal *fault.Error `json:"-"`

	scope   expr.Scope
	timeout time.Duration
}

// States says which fields are hidden and which required, given what has been typed so far.
func (f *Form) States(ctx context.Context, values map[string]any) map[string]forms.State {
	ctx, cancel := context.WithTimeout(ctx, f.timeout)
	defer cancel()
	return f.Fields.States(ctx, values, f.scope)
}

// refusal says why p may not answer f, or is nil.
func (r *liveRun) refusal(p access.Principal, f *run.Form) error {
	if err := cmp.Or(f.Usable(journal.Now()), f.Admits(p)); err != nil || p.Kind != access.KindAgent {
		return err
	}
	return permit.Tool(p, "submit_form")
}

// summaryOf is what anyone who may know of a form sees.
func summaryOf(f *run.Form) FormSummary {
	return FormSummary{
		Assigned: len(f.Assignees) > 0, WaitingFor: f.WaitingFor(),
		ExpiresAt: f.ExpiresAt, UsesLeft: f.UsesLeft(), AllowAgents: f.AllowAgents, Held: f.Held != nil,
	}
}

func (r *liveRun) formSummary(p access.Principal, f *run.Form) FormSummary {
	s := summaryOf(f)
	// A token is not its owner: it gets no link to a form that is meant for people.
	trusted := p.Kind == access.KindUser && (p.Among(f.Assignees) || p.Among(f.HandedOver)) || f.AllowAgents && p.Reaches(r.state.Ruleset)
	if trusted || p.IsAdmin() || r.startedBy(p) {
		r.disclose(&s, p, f, getsPersonOnly(p, f))
	}
	return s
}

// disclose adds the title and one of the two links.
func (r *liveRun) disclose(s *FormSummary, p access.Principal, f *run.Form, personOnly bool) {
	s.Title, s.PersonOnly, s.CanSubmit = f.Title, personOnly, r.refusal(p, f) == nil
	if personOnly {
		s.URL = r.service.BaseURL() + "/f/" + r.personOnlyToken(f)
	} else {
		s.URL = r.link(f)
	}
}

func (r *liveRun) openForm(p access.Principal, f *run.Form) OpenForm {
	return OpenForm{r.id.String(), r.state.Ruleset, r.formSummary(p, f)}
}

// Form reads the form behind a link, which may be a whole URL or its token. Reading changes nothing.
func (svc *Service) Form(ctx context.Context, p access.Principal, link string) (*Form, error) {
	r, claim, err := svc.holdLinked(ctx, link)
	if err != nil {
		return nil, err
	}
	defer r.release()
	f, err := r.formAt(ctx, p, claim, "read_form")
	if err == nil {
		err = f.UsableBy(p, journal.Now())
	}
	if err != nil {
		return nil, err
	}
	refusal := r.refusal(p, f)
	if refusal != nil && len(f.Assignees) > 0 && !p.IsAdmin() && !p.Among(f.Assignees) {
		return nil, refusal
	}
	step := f.Step(r.rulesets)
	form := &Form{
		OpenForm: r.openForm(p, f), Quorum: f.Quorum, Answers: len(f.Answers),
		RulesetTitle: r.outermost().Title, DescriptionParts: step.Description.Parts(f.Description), Fields: step.Fields.With(f.Settings),
		CanHandOver: refusal == nil && len(f.Assignees) > 0 && f.Findings == nil,
		scope:       r.state.Scope(f, r.env(ctx)), timeout: r.rulesets[f.Ruleset].Timeout,
	}
	if form.URL == "" { // showing one link never earns the other
		r.disclose(&form.FormSummary, p, f, getsPersonOnly(p, f) || r.isPersonOnly(claim, f))
	}
	form.Description, form.Described, form.Schema = expr.Join(form.DescriptionParts), form.Fields.Describe(), form.Fields.Schema()
	if refusal != nil {
		form.Refusal = fault.From(refusal)
	}
	return form, nil
}

// InputForm returns a rule set's inputs as a form. Its Refusal says why no run can start.
func (svc *Service) InputForm(ctx context.Context, p access.Principal, name string) (*Form, error) {
	en, err := svc.catalog.Entry(ctx, p, name)
	if err := cmp.Or(err, permit.Tool(p, "get_ruleset")); err != nil {
		return nil, err
	}
	form := &Form{OpenForm: OpenForm{Ruleset: name}, RulesetTitle: en.Set.Title, Fields: en.Set.Inputs, timeout: en.Set.Timeout}
	if err := en.Unstartable(); err != nil {
		form.Refusal = fault.From(err)
	}
	return form, nil
}

// Upload stores a file, and returns the value to give a file field. link is that of
// the form which the file answers, or empty for the inputs of a run.
func (svc *Service) Upload(
	ctx context.Context,
	p access.Principal,
	link, name, mediaType string,
	content io.Reader,
) (map[string]any, error) {
	if err := svc.mayUpload(ctx, p, link); err != nil {
		return nil, err
	}
	name, err := files.FileName(name)
	if err != nil {
		return nil, fault.New(fault.InvalidValues, "the file %v", err)
	}
	file, err := svc.files.StoreFile(ctx, name, mediaType, content)
	if err != nil {
		return nil, err
	}
	value := files.ValueOf(file)
	value["receipt"] = svc.files.Receipt(value)
	return value, nil
}

func (svc *Service) mayUpload(ctx context.Context, p access.Principal, link string) error {
	if link == "" {
		if p.IsAdmin() || len(svc.catalog.Callable(p)) > 0 || p.CanUse("run_ruleset") || p.CanUse("submit_form") {
			return nil
		}
		return fault.New(fault.Forbidden, "uploading needs a token that can start runs or answer forms")
	}
	form, err := svc.Form(ctx, p, link)
	switch {
	case err != nil:
		return err
	case form.Refusal != nil:
		return form.Refusal
	case !form.Fields.HasFiles():
		return fault.New(fault.InvalidValues, "this form takes no file")
	}
	return nil
}

// MailProof mails a one-time link to an address, if that could make it the form's guest.
// Neither the result nor the time that it takes tells whether it could.
func (svc *Service) MailProof(ctx context.Context, form, address string) error {
	if !svc.identity.SendsMail() {
		return fault.New(fault.Disabled, "this server sends no mail")
	}
	email, err := identity.ParseOwnAddress(address)
	if err != nil {
		return err
	}
	r, claim, err := svc.holdLinked(ctx, form)
	if err != nil {
		return err
	}
	defer r.release()
	f, err := r.pauseAt(claim, false)
	if err == nil {
		err = f.Usable(journal.Now())
	}
	if err != nil {
		return err
	}
	mayProve := slices.Contains(f.Assignees, email) || len(f.Assignees) == 0 && email == r.tokenOwner()
	return svc.identity.OfferProof(r.token(f), r.tokenLike(claim, f), email, mayProve)
}
