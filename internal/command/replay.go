package command

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/review"
	"github.com/fermata/fermata/internal/surface/client"
	"github.com/fermata/fermata/workflow/fault"
)

func replayCommand() *cobra.Command {
	return remote(&cobra.Command{
		Use:   "replay FILE...",
		Short: "Show which stored runs a draft would change",
		Long: `Re-evaluate a server's stored runs against draft rule sets, with their recorded inputs,
times, answers and results. Nothing is sent or published. A run whose new path needs
something that was never recorded is unknown. A token needs the tool replay, and each
use is audited.`,
		Example: "  fermata replay examples/expense_risk.yaml",
	}, func(cmd *cobra.Command, api client.Client, paths []string) error {
		files, err := readSources(paths)
		if err != nil {
			return err
		}
		report, err := replay(cmd, api, files)
		if err != nil {
			return err
		}
		return show(cmd, report, printer.replay)
	})
}

func replay(cmd *cobra.Command, api client.Client, files []catalog.SourceFile) (none review.ReplayReport, _ error) {
	request := client.Route(http.MethodPost, "replay").With(map[string]any{"files": files})
	request.Header = http.Header{"Accept": {"application/x-ndjson"}}
	body, err := api.Open(cmd.Context(), request)
	if err != nil {
		return none, err
	}
	defer body.Close()
	bar, lines := newProgressBar(cmd), json.NewDecoder(body)
	defer bar.clear()
	lines.UseNumber()
	for {
		var line struct {
			Done   int64                `json:"done"`
			Total  int64                `json:"total"`
			Report *review.ReplayReport `json:"report"`
			Error  *fault.Error         `json:"error"`
		}
		switch err := lines.Decode(&line); {
		case err != nil:
			return none, fmt.Errorf("the server's answer broke off before the report: %w", err)
		case line.Error != nil:
			return none, line.Error
		case line.Report != nil:
			return *line.Report, nil
		}
		bar.move("replaying runs", line.Done, line.Total)
	}
}

func (p printer) replay(r review.ReplayReport) {
	const most = 50
	p.line("Replayed %s: %d same, %d changed, %d unknown.", count(r.Replayed, "run"), r.Same, r.Changed, r.Unknown)
	if r.Skipped > 0 {
		p.line("There was no time for %d more; \"fermata replay\" covers all.", r.Skipped)
	}
	var rows [][]string
	for _, run := range slices.Concat(r.Runs[:min(most, len(r.Runs))], r.UnknownRuns[:min(most, len(r.UnknownRuns))]) {
		rows = append(rows, []string{run.RunID, run.Ruleset, run.String()})
	}
	p.table(rows)
	if max(r.Changed, r.Unknown) > most {
		p.line("--json lists more.")
	}
}
