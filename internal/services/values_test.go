package services_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/workflow/fault"
)

func TestANumberPastTheLimitIsRefusedByItsField(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(`{name: pay, inputs: {amount: {type: number}}}`)
		request := runs.StartRequest{Ruleset: "pay", Inputs: values{"amount": json.Number(strings.Repeat("7", 35))}}
		refusal := r.refused(fault.InvalidValues, errOf(r.Runs.Start(r.ctx, operator, request)))
		r.same(strings.Contains(refusal.Fields["amount"], "34 significant digits"), true)
	})
}
