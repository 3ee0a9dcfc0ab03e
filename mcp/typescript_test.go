package mcp

import (
	"slices"
	"testing"

	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/surface/wire"
	"github.com/fermata/fermata/internal/testkit/node"
)

func TestTypeScriptClientsFinishAPausedRun(t *testing.T) {
	for client, revision := range map[node.Package]string{node.SDK: sessionRevision, node.Client: wire.FirstStatelessRevision} {
		t.Run(string(client), func(t *testing.T) {
			s := newSite(t)
			session := node.Connect(t, client, s.BaseURL()+"/mcp", s.token(everything).Secret)
			if session.Revision != revision || !slices.Contains(session.Tools, "expense_approval") {
				t.Fatalf("revision %s, tools %v", session.Revision, session.Tools)
			}
			if refusal := session.Call("expense_approval", map[string]any{"amount": "lots"}, nil); !refusal.IsError {
				t.Fatalf("bad inputs gave %+v", refusal)
			}
			var run runs.Result
			session.Call("expense_approval", map[string]any{"employee": "Kim", "amount": 900}, &run)
			var form struct{ Title string }
			session.Call("read_form", map[string]any{"link": run.Form.URL}, &form)
			session.Call("submit_form",
				map[string]any{"link": run.Form.URL, "values": map[string]any{"decision": "approve", "amount": 750.5}}, &run)
			same(t, form.Title, "Pay 900 to Kim?")
			same(t, run.Status, runs.Completed)
			same(t, run.Outputs, "map[approved:true paid:750.5]")
		})
	}
}
