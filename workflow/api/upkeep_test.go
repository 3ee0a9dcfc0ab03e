package api_test

import "testing"

var upkeepReach = []reachRow{
	{"DELETE runs/{id}", "", ""},
	{"GET backup", "", ""},
	{"GET held", "", ""},
	{"POST held/release", `{"all": true}`, ""},
}

func TestEraseARun(t *testing.T) {
	c := serve(t)
	run, token := c.pause(`{"amount": 1}`)
	c.call("DELETE runs/"+run, "").refuses(409, "conflict", "paused")
	c.call("POST runs/"+run+"/cancel", "").is(200)
	c.call("DELETE runs/"+run, "").is(204)
	for _, route := range []string{"GET runs/" + run, "GET runs/" + run + "/events", "DELETE runs/" + run, "GET forms/" + token} {
		c.call(route, "").refuses(404, "not_found")
	}
}
