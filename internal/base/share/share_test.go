package share

import (
	"strconv"
	"testing"
)

func takeAll(p *Pool, h Holder) (taken int64) {
	for p.Take(h, 1) {
		taken++
	}
	return taken
}

func TestAMemberAndAGroupGetTheirPortions(t *testing.T) {
	for portion, want := range map[Portion][2]int64{Quarter: {250, 500}, Half: {500, 750}, ThreeQuarters: {750, 900}} {
		p := NewPool(1000, portion)
		if got := takeAll(p, Holder{"a", "0"}); got != want[0] {
			t.Errorf("portion %d: a member took %d, want %d", portion, got, want[0])
		}
		for member := range 100 {
			takeAll(p, Holder{"a", strconv.Itoa(member)})
		}
		if got := p.Used(); got != want[1] {
			t.Errorf("portion %d: a group took %d, want %d", portion, got, want[1])
		}
		if !p.Take(Holder{Group: "b"}, 10) {
			t.Errorf("portion %d: nothing is left for another group", portion)
		}
	}
}

func TestAPoolNeverPassesItsSizeAndKeepsNothingOfThoseWhoLeft(t *testing.T) {
	p, taken := NewPool(10, ThreeQuarters), map[Holder]int64{}
	if p.Take(Holder{}, 11) {
		t.Error("11 of 10 were taken")
	}
	for group := range 20 {
		h := Holder{Group: strconv.Itoa(group)}
		taken[h] = takeAll(p, h)
	}
	if p.Used() != 10 {
		t.Errorf("%d of 10 are taken", p.Used())
	}
	for h, n := range taken {
		p.Give(h, n)
	}
	if p.Used() != 0 || len(p.ofMember)+len(p.ofGroup) != 0 {
		t.Errorf("%d are still taken, by %v and %v", p.Used(), p.ofMember, p.ofGroup)
	}
}
