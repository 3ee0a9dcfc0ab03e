package services_test

import (
	"strings"
	"testing"
)

func TestTheFirstRunForgetsTheAnswerOfAnErasedLinkedRun(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(`{name: poll, rules: [{do: [{human: {title: Well, max_uses: 9, into: a, fields: {word: {}, paper: {type: file}}}}]}]}`)
		first := r.start("poll", nil)
		answer := func(word string) values {
			return values{"word": word, "paper": values{"name": "paper.txt", "content": word}}
		}
		r.answer(first, answer("first"))
		erased := r.answer(first, answer("private"))
		r.answer(first, answer("kept"))
		r.pass(0)
		r.erase(erased)
		for range 2 {
			shown := r.json(r.events(operator, first))
			r.same(strings.Contains(shown, "private"), false)
			r.same(strings.Contains(shown, "kept"), true)
			r.same(r.onDisk("first", "private", "kept"), []string{"first", "kept"})
			r.restart(0)
		}
		r.answer(first, answer("late"))
	})
}
