package command

import (
	"context"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/surface/client"
)

func runsCommand() *cobra.Command {
	return withSubcommands(&cobra.Command{
		Use:     "runs",
		Short:   "List, show, cancel, retry and erase runs",
		Example: "  fermata runs list --status paused",
	}, runsList(), runsShow(), runsLog(), runsCancel(), runsRetry(), runsErase(), runsSaveTest())
}

func runsList() *cobra.Command {
	cmd := paged(remote(&cobra.Command{
		Use:     "list",
		Short:   "List runs, newest first",
		Example: "  fermata runs list --ruleset expense_approval --status paused",
	}, func(cmd *cobra.Command, api client.Client, _ []string) error {
		request := client.Route(http.MethodGet, "runs").Where(pageQuery(cmd, "ruleset", "status"))
		return call(cmd, api, request, func(p printer, list runs.RunPage) {
			page(p, "runs", "RUN,RULE SET,STATUS,STARTED", list.Runs, list.NextCursor, func(run runs.RunSummary) []string {
				status := string(run.Status)
				if run.Stuck != "" {
					status += " (stuck)"
				}
				return []string{run.RunID, run.Ruleset, status, formatTime(run.StartedAt)}
			})
		})
	}))
	cmd.Flags().String("ruleset", "", "only runs of the rule set with this `name`")
	cmd.Flags().String("status", "", "only runs with this `status`: "+
		"running, paused, waiting, completed, failed, expired, cancelled or timed_out; or those that are stuck")
	return cmd
}

func runsShow() *cobra.Command {
	var detail bool
	cmd := remote(&cobra.Command{
		Use:     "show ID",
		Short:   "Show a run's status, form and outputs",
		Example: `  fermata runs show "$RUN" --detail`,
	}, func(cmd *cobra.Command, api client.Client, args []string) error {
		waiting := flagText(cmd, "wait") != ""
		var patience time.Duration
		if waiting {
			var err error
			if patience, err = expr.ParseDuration(flagText(cmd, "wait")); err != nil {
				return usagef("--wait: %w", err)
			}
		}
		result, err := awaitEnd(cmd.Context(), api, args[0], patience)
		switch {
		case err != nil:
		case detail:
			err = call(cmd, api, client.Route(http.MethodGet, "runs", args[0], "detail"), printer.runDetail)
		default:
			err = show(cmd, result, printer.result)
		}
		if err == nil && waiting && result.Status != runs.Completed {
			return errReported
		}
		return err
	})
	cmd.Flags().BoolVar(&detail, "detail", false, "also show who started it, its context and its files")
	cmd.Flags().String("wait", "", "wait this `long` for the run to end, and fail unless it completes")
	return cmd
}

// awaitEnd returns a run once it has ended, or as it is when patience runs out.
func awaitEnd(ctx context.Context, api client.Client, id string, patience time.Duration) (runs.Result, error) {
	const longestCall = 50 // seconds
	for deadline := time.Now().Add(patience); ; {
		seconds := min(max(math.Ceil(time.Until(deadline).Seconds()), 0), longestCall)
		request := client.Route(http.MethodGet, "runs", id).Where(map[string]string{"wait": strconv.Itoa(int(seconds))})
		result, err := client.Call[runs.Result](ctx, api, request)
		if err != nil || result.Status.Ended() || !time.Now().Before(deadline) {
			return result, err
		}
	}
}

func (p printer) runDetail(run runs.RunDetail) {
	d := resultDetails(run.Result)
	d.add("started", formatTime(run.StartedAt)+" by "+run.StartedBy.String())
	d.addValues("context", run.Context)
	for _, file := range run.Files {
		d.add("file", file.Path+", "+count(int(file.Size), "byte"))
	}
	p.table(d)
}

func runsLog() *cobra.Command {
	type eventPage struct {
		Events     []map[string]any `json:"events"`
		NextCursor string           `json:"next_cursor,omitempty"`
	}
	return paged(remote(&cobra.Command{
		Use:     "log ID",
		Short:   "List a run's events, oldest first",
		Example: `  fermata runs log "$RUN"`,
	}, func(cmd *cobra.Command, api client.Client, args []string) error {
		request := client.Route(http.MethodGet, "runs", args[0], "events").Where(pageQuery(cmd))
		return call(cmd, api, request, func(p printer, list eventPage) {
			page(p, "events", "TIME,EVENT,DETAILS", list.Events, list.NextCursor, func(event map[string]any) []string {
				at, _ := time.Parse(time.RFC3339, expr.Text(event["time"])) // a bad time shows as none
				return []string{formatTime(at), expr.Text(event["type"]), summarize(event, "id", "type", "time")}
			})
		})
	}))
}

func runsCancel() *cobra.Command {
	return remote(&cobra.Command{
		Use:     "cancel ID",
		Short:   "Cancel a run, and close its link",
		Example: `  fermata runs cancel "$RUN"`,
	}, func(cmd *cobra.Command, api client.Client, args []string) error {
		return call(cmd, api, client.Route(http.MethodPost, "runs", args[0], "cancel"), printer.result)
	})
}

func runsRetry() *cobra.Command {
	return remote(&cobra.Command{
		Use:     "retry ID",
		Short:   "Resume a failed run at the action that failed",
		Example: `  fermata runs retry "$RUN"`,
	}, func(cmd *cobra.Command, api client.Client, args []string) error {
		return advance(cmd, api, client.Route(http.MethodPost, "runs", args[0], "retry"))
	})
}

func runsSaveTest() *cobra.Command {
	cmd := remote(&cobra.Command{
		Use:     "save-test ID",
		Short:   "Print a run as a golden test",
		Long:    "Print a run as one item for the tests of its rule set. It holds the run's values, but for secret fields.",
		Example: `  fermata runs save-test "$RUN" --name "a large claim is reviewed"`,
	}, func(cmd *cobra.Command, api client.Client, args []string) error {
		request := client.Route(http.MethodGet, "runs", args[0], "test").Where(map[string]string{"name": flagText(cmd, "name")})
		return call(cmd, api, request, func(p printer, saved map[string]string) { p.text("  ", saved["test"]) })
	})
	cmd.Flags().String("name", "", "the test's `name` (default: the run's id)")
	return cmd
}

func runsErase() *cobra.Command {
	return remote(&cobra.Command{
		Use:     "erase ID",
		Short:   "Erase a run that has ended, with its files and NATS messages",
		Example: `  fermata runs erase "$RUN"`,
	}, func(cmd *cobra.Command, api client.Client, args []string) error {
		if _, err := client.Call[struct{}](cmd.Context(), api, client.Route(http.MethodDelete, "runs", args[0])); err != nil {
			return err
		}
		return show(cmd, map[string]string{"erased": args[0]}, func(p printer, _ map[string]string) { p.line("Erased %s.", args[0]) })
	})
}
