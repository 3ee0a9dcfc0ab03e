package ui_test

import "testing"

const payment = `
name: payment
rules:
  - do:
      - human:
          title: Pay Acme?
          assignees: [ann@example.com, bob@example.com, cy@example.com]
          quorum: 2
          veto: form.decision == "reject"
          fields:
            decision: {type: string, options: [approve, reject], widget: buttons, required: true}
          into: vote
          on_veto: [{fail: vetoed}]
`

func TestThePageSaysWhatAnAnswerDidToAQuorum(t *testing.T) {
	t.Parallel()
	r := serve(t).with(payment).start("payment", nil)
	r.signIn("ann@example.com")
	first := r.get().hidden() + "decision=approve"
	r.post(first).want(200, "still needs 1 more answer")
	r.signIn("bob@example.com")
	last := r.get().hidden() + "decision=approve"
	for range 2 {
		r.post(last).want(200, "now has all the answers").lacks("still needs")
	}
	r.signIn("cy@example.com")
	r.get().want(410, "already been answered").lacks("veto")
}

func TestThoseWhoWereAskedLearnOfAVeto(t *testing.T) {
	t.Parallel()
	s := serve(t).with(payment)
	stranger := s.user.Load()
	r := s.start("payment", nil)
	r.signIn("ann@example.com")
	approval := r.get().hidden() + "decision=approve"
	r.post(approval).want(200)
	r.signIn("cy@example.com")
	late := r.get().hidden() + "decision=approve"

	r.signIn("bob@example.com")
	veto := r.get().hidden() + "decision=reject"
	for range 2 {
		r.post(veto).want(200, "answer is recorded", "Your veto closed the form").lacks("still needs")
	}
	r.get().want(410, "Your veto closed this form")
	r.signIn("ann@example.com")
	r.post(approval).want(200, "answer is recorded", "closed by a veto")

	r.signIn("cy@example.com")
	for _, p := range []page{r.get(), r.post(late), r.postTo("/hand-over", "to=dee@example.com"), r.postTo("/take-back", "")} {
		p.want(410, "closed by a veto").lacks("answer is recorded")
	}
	r.signIn("eve@example.com")
	r.get().want(410, "already been answered").lacks("veto")
	r.user.Store(stranger)
	r.get().want(410, "already been answered", "Sign in to see how it ended").lacks("veto")
}
