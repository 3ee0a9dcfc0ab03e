package command

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/surface/client"
)

func runCommand() *cobra.Command {
	var key string
	var noWait bool
	cmd := remote(&cobra.Command{
		Use:     "run NAME [key=value]...",
		Short:   "Start a run",
		Long:    "Start a run of a published rule set, and show it once it pauses, waits or ends.\n\n" + valuesHelp,
		Example: "  fermata run expense_approval employee=Kim amount=900",
	}, func(cmd *cobra.Command, api client.Client, args []string) error {
		inputs, err := valueSource{
			fields: func() (forms.Fields, error) {
				set, err := client.Call[catalog.RulesetInfo](cmd.Context(), api, client.Route(http.MethodGet, "rulesets", args[0]))
				return forms.ParseDescribed(set.Inputs), err
			},
			store: uploader(cmd, api, ""),
		}.read(cmd, args[1:])
		if err != nil {
			return err
		}
		request := startRequest(args[0], inputs)
		if strings.ContainsFunc(key, unicode.IsControl) {
			return usagef("--idempotency-key cannot hold a line break or another control character")
		}
		if key != "" {
			request.Header = http.Header{"Idempotency-Key": {key}}
		}
		if noWait {
			request.Query = map[string]string{"wait": "false"}
		}
		return advance(cmd, api, request)
	})
	addInputFlag(cmd)
	cmd.Flags().StringVar(&key, "idempotency-key", "", "a second start with this `key` shows the first run")
	cmd.Flags().BoolVar(&noWait, "no-wait", false, "return as soon as the run is recorded")
	return cmd
}

func startRequest(ruleset string, inputs map[string]any) client.Request {
	return client.Route(http.MethodPost, "rulesets", ruleset, "runs").With(map[string]any{"inputs": inputs})
}

// advance sends a request that moves a run on, and fails if the run has ended badly.
func advance(cmd *cobra.Command, api client.Client, request client.Request) error {
	result, err := client.Call[runs.Result](cmd.Context(), api, request)
	if err != nil {
		return err
	}
	if err := show(cmd, result, printer.result); err != nil {
		return err
	}
	return statusError(result.Status)
}

func statusError(status runs.Status) error {
	if status.Ended() && status != runs.Completed {
		return errReported
	}
	return nil
}

func (p printer) result(r runs.Result) { p.table(resultDetails(r)) }

func resultDetails(r runs.Result) details {
	var d details
	d.add("run", r.RunID)
	d.add("rule set", strings.TrimSpace(r.Ruleset+" "+shortVersion(r.Version)))
	d.add("status", string(r.Status))
	d.add("stuck", r.Stuck)
	d.add("decision", r.Decision)
	d.add("linked from", r.LinkedFrom)
	if r.Held {
		d.add("held", "since a restore, until: fermata held release "+r.RunID)
	}
	d.add("waits until", formatTime(r.WaitingUntil))
	if r.Form != nil {
		d.addForm(*r.Form)
	}
	if r.Error != nil {
		d.add("error", r.Error.Message+" ("+r.Error.Code+")")
		d.add("in rule", r.Error.Rule)
	}
	for _, f := range r.Findings {
		d.addFinding(f.Severity, f.Status, f.Rule, f.Field, f.Message, f.Fix)
	}
	for _, warning := range r.Warnings {
		d.add("warning", warning)
	}
	d.addValues("outputs", r.Outputs)
	return d
}

// addValues adds a row for each key, with the name on the first.
func (d *details) addValues(name string, values map[string]any) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		d.add(name, key+" = "+formatValue(values[key]))
		name = ""
	}
}

// formatValue writes a value as JSON does.
func formatValue(value any) string {
	list := expr.Text([]any{value})
	return list[1 : len(list)-1]
}
