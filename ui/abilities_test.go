package ui_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/fermata/fermata/ui"
)

func (s site) postInputs(path, inputs string) page {
	return s.send(http.MethodPost, s.engine.BaseURL()+path, strings.NewReader(inputs), "Content-Type", "application/x-www-form-urlencoded")
}

func TestAGrantIsWordedAsFarAsItReaches(t *testing.T) {
	t.Parallel()
	s := serveForAdmin(t, ui.Options{})
	for _, c := range []struct{ inputs, says, omits string }{
		{"rulesets=release", "Answer the forms that allow agents, in anyone’s runs of release", "Read anyone’s runs"},
		{"rulesets=release&owner=Kim@example.com", "as kim@example.com", "storage"},
		{"rulesets=release&tools=rulesets", "Start release, and", "forms"},
		{"rulesets=release&rulesets=order&tools=*,-order", "Start release, and", "with no review"},
		{"all_rulesets=true&tools=expense_approval", "Start expense_approval, and", "published later"},
		{"all_rulesets=true&tools=forms&logs=read", "Read anyone’s runs of every rule set", "Start"},
		{"rulesets=release&log_files=read", "attached to its own runs", "Attach files"},
		{"storage=write&storage_prefix=invoices&tools=read_file", "Read the files in the storage folder invoices", "Change the files"},
		{"rulesets=release&tools=manage", "Change release at once", "Start"},
		{"rulesets=release&tools=authoring,replay", "secrets included", "Start"},
		{"tools=scan&projects=web+shop", "cannot name a project", "Read the issues"},
	} {
		t.Run(c.inputs, func(t *testing.T) {
			t.Parallel()
			s.t = t
			s.postInputs("/settings/mcp/tokens/new/tools", c.inputs).want(200, c.says).lacks(c.omits)
		})
	}
}
