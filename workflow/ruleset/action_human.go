package ruleset

import (
	"cmp"
	"encoding/json"
	"net/mail"
	"slices"
	"strconv"
	"strings"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/document"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/look"
)

func init() {
	register(humanStep, actionKind{
		name: "human", order: 30, pauses: true, guard: "form",
		doc: "Pause on a form until a person, or a permitted agent, answers.",
	})
}

// Human pauses on a form.
type Human struct {
	// These templates are never nil: an absent setting holds its default.
	Title, Description                         *expr.Template
	ExpiresIn, MaxUses, AllowAgents, AllowSelf *expr.Template
	// These are nil when absent.
	Assignees, Exclude, Quorum, RemindEvery *expr.Template
	Veto                                    *expr.Expr
	Escalate                                *Escalation

	Fields forms.Fields
	Into   string
	// Notify holds only effects, without into or on_error.
	Notify           []*Action
	OnExpire, OnVeto []*Action
	// VetoUnheeded is set in a stored version that has neither OnVeto nor a read of vetoed.
	VetoUnheeded bool
}

// An Escalation adds the assignees To, and runs Notify, once a form has been open for After.
type Escalation struct {
	After, To *expr.Template
	Notify    []*Action
}

func (h *Human) resultKey() string { return h.Into }

func (h *Human) summary() Summary {
	lists := []List{{"Notify", h.Notify}, {"If it expires", h.OnExpire}, {"After a veto", h.OnVeto}}
	if h.Escalate != nil {
		lists = append(lists, List{"Escalate", h.Escalate.Notify})
	}
	return Summary{Tone: look.Warning, Icon: look.Person, Label: "Ask", Detail: AsWritten(h.Title), Lists: lists}
}

func (h *Human) addReach(reach map[string]bool, a *Action) {
	if allowed, constant := h.AllowAgents.Constant(); !constant || allowed == true {
		reach["may let agents answer in the rule "+a.Rule.Name] = true
	}
}

var humanStep = record("human", (*Human).keys).then(finishHuman)

func (h *Human) keys() table {
	h.Description, h.ExpiresIn = expr.Constant(""), expr.Constant(defaultExpiry)
	h.MaxUses, h.AllowAgents, h.AllowSelf = expr.Constant(json.Number("1")), expr.Constant(false), expr.Constant(false)
	overForm := func(s scope) scope { return s.with(formLocal(h.Fields.Names())) }
	return table{
		optional("title", &h.Title, textTemplate, "The form's heading. The default is the rule set's title."),
		optional("description", &h.Description, textTemplate, "Markdown. Values in its holes stay plain text."),
		optional("fields", &h.Fields, formFields, "What the form asks, in order."),
		optional("into", &h.Into, contextKey, "The key for the answer."),
		optional("expires_in", &h.ExpiresIn, orHole(positiveDuration), "How long the link works. The default is 24h."),
		optional("on_expire", &h.OnExpire, handler(branchOnExpire),
			"The actions to run if nobody answers. They end in stop, fail, continue, next or break."),
		optional("max_uses", &h.MaxUses, orHole(count), "How many answers the link takes; each resumes the workflow. The default is 1."),
		optional("allow_agents", &h.AllowAgents, orHole(boolean), "Whether a connection token may answer. The default is false."),
		optional("notify", &h.Notify, notifyList(branchNotify),
			"Outbound actions to run once the link exists. They see link and assignees."),
		optional("assignees", &h.Assignees, assigneeList, "Who may answer: e-mail addresses, or role:NAME."),
		optional("allow_self", &h.AllowSelf, orHole(boolean), "Whether the run's starter may answer. The default is false."),
		optional("exclude", &h.Exclude, people, "Who may not answer."),
		optional("quorum", &h.Quorum, orHole(count), "How many different assignees must answer."),
		optional("veto", &h.Veto, condition.seeing(overForm),
			"An expression over form.FIELD. An answer that meets it resumes the run at once."),
		optional("on_veto", &h.OnVeto, handler(branchOnVeto), "The actions to run after a veto. They end as on_expire does."),
		optional("remind_every", &h.RemindEvery, orHole(positiveDuration), "How often to repeat notify."),
		optional("escalate", &h.Escalate, record("escalate", (*Escalation).keys), "Who else to ask when the form stays open."),
	}
}

func (e *Escalation) keys() table {
	return table{
		required("after", &e.After, orHole(positiveDuration), "How long the form has been open."),
		required("to", &e.To, assigneeList, "The assignees to add."),
		optional("notify", &e.Notify, notifyList(branchEscalate), "Outbound actions to run then. They see link and assignees."),
	}
}

func notifyList(branch Branch) shape[[]*Action] { return outboundList(branch, "link", "assignees") }

// humanNeeds pairs each setting with the one that it means nothing without.
var humanNeeds = [][2]string{
	{"allow_self", "assignees"}, {"exclude", "assignees"}, {"quorum", "assignees"},
	{"veto", "quorum"}, {"on_veto", "veto"}, {"remind_every", "notify"},
}

func finishHuman(p *parser, n *document.Node, h *Human) {
	if h.Title == nil {
		h.Title = expr.Constant(cmp.Or(p.set.Title, p.set.Name))
	}
	for _, pair := range humanNeeds {
		if k := n.Key(pair[0]); k != nil && n.Key(pair[1]) == nil {
			p.errorf(k, "%s needs %s", pair[0], pair[1])
		}
	}
	if h.Quorum == nil {
		p.declare(h.Into).holds(h.Fields.Names())
	} else {
		p.declare(h.Into).holds([]string{"vetoed", "answers"})
		checkQuorum(p, n)
	}
	checkVeto(p, n, h)
	p.set.secrecy.declareForm(h)
}

func checkQuorum(p *parser, n *document.Node) {
	if k := n.Key("max_uses"); k != nil {
		p.errorf(k, "max_uses cannot be used with quorum, which resumes the run once")
	}
	quorum, err := strconv.Atoi(n.Get("quorum").Text)
	if err != nil || n.Get("assignees") == nil || n.Get("escalate") != nil {
		return
	}
	addresses := map[string]bool{}
	for _, person := range oneOrMany(n.Get("assignees")) {
		if !isConstant(person) || strings.HasPrefix(person.Text, "role:") {
			return
		}
		addresses[strings.ToLower(person.Text)] = true
	}
	if quorum > len(addresses) {
		p.errorf(n.Get("quorum"), "a quorum of %d needs as many different assignees, not %d", quorum, len(addresses))
	}
}

var people = anyTemplate.check(func(p *parser, n *document.Node, _ *expr.Template) {
	for _, person := range oneOrMany(n) {
		if !p.stored && !hasHole(person) && !isPerson(person.Text) {
			p.mismatchOf(person, "an entry of "+p.setting, "one e-mail address or role:NAME")
		}
	}
}).describedAs(either(typed("string"), listOf(plainText).schema))

var assigneeList = people.check(func(p *parser, n *document.Node, _ *expr.Template) {
	if len(oneOrMany(n)) == 0 {
		p.errorf(n, "%s names nobody", p.setting)
	}
})

func oneOrMany(n *document.Node) []*document.Node {
	if n.Kind == document.List {
		return n.Items
	}
	return []*document.Node{n}
}

func isPerson(text string) bool {
	if role, ok := strings.CutPrefix(text, "role:"); ok {
		return role != "" && role == strings.TrimSpace(role)
	}
	address, err := mail.ParseAddress(text)
	return err == nil && address.Address == text
}

// checkVeto refuses a veto that nothing heeds, after which the run would go on as if approved.
func checkVeto(p *parser, n *document.Node, h *Human) {
	if h.Veto == nil || n.Key("on_veto") != nil {
		return
	}
	first := len(p.uses)
	if p.action.Loop() != nil { // the next round reads it too
		first = 0
	}
	p.afterwards = append(p.afterwards, func() {
		if h.VetoUnheeded = !slices.ContainsFunc(p.uses[first:], func(u use) bool { return u.reads(h.Into, "vetoed") }); !h.VetoUnheeded {
			return
		}
		remedy := "add on_veto"
		if h.Into != "" {
			remedy += ", or test " + h.Into + ".vetoed afterwards"
		}
		p.errorf(n.Key("veto"), "after a veto the run would go on as if approved; %s", remedy)
	})
}

func (u use) reads(name, field string) bool {
	for _, e := range u.exprs {
		for _, ref := range e.Refs() {
			if ref.Name == name && ref.Field == field {
				return true
			}
		}
	}
	return false
}

func (h *Human) checkChoosers(c chooser) {
	if allowed, _ := h.AllowAgents.Constant(); allowed == true {
		return
	}
	notify := h.Notify
	if h.Escalate != nil {
		notify = slices.Concat(notify, h.Escalate.Notify)
	}
	if h.Assignees != nil { // they must sign in, wherever the link goes
		c.warn(h.Assignees, "this form's assignees")
		if h.Escalate != nil {
			c.warn(h.Escalate.To, "to whom this form is escalated")
		}
		return
	}
	for _, a := range notify {
		effect, ok := a.Step.(*Effect)
		if !ok || !sendsLink(effect) {
			continue
		}
		for _, name := range destinations {
			c.warn(effect.Params[name], "where this form's link goes")
		}
		if h.Escalate != nil && slices.Contains(h.Escalate.Notify, a) {
			c.warn(h.Escalate.To, "where this form's link goes")
		}
	}
}
