package command

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/workflow/fault"
)

const (
	exitDone = iota
	exitFailed
	exitUsage
)

// errReported fails a command whose output already says why.
var errReported = errors.New("failed")

// execute runs a command line, and returns its exit code.
func execute(ctx context.Context, root *cobra.Command) int {
	cmd, err := root.ExecuteContextC(ctx)
	stderr := errorOutput(cmd)
	_, wrongUsage := errors.AsType[usageError](err)
	switch {
	case err == nil:
		return exitDone
	case errors.Is(err, errReported):
	case wrongUsage:
		stderr.line("fermata: %s", err)
		stderr.line(`See "%s --help".`, cmd.CommandPath())
		return exitUsage
	case ctx.Err() != nil && !isServer(cmd):
		stderr.line("fermata: interrupted; what the server had already accepted goes on")
	default:
		refusal := asRefusal(err)
		stderr.refusal(refusal)
		if wantsJSON(cmd) {
			_ = output(cmd).json(map[string]any{"error": refusal}) // stderr has it too
		}
	}
	return exitFailed
}

// isServer reports whether a signal is the command's usual end.
func isServer(cmd *cobra.Command) bool { return cmd.Name() == "serve" || cmd.Name() == "demo" }

// asRefusal keeps a local error's text, which [fault.From] would hide.
func asRefusal(err error) *fault.Error {
	_, refused := errors.AsType[*fault.Error](err)
	_, invalid := errors.AsType[forms.Errors](err)
	if refused || invalid {
		return fault.From(err)
	}
	return &fault.Error{Code: localFailure, Message: err.Error()}
}

// localFailure is the code of an error that did not come from a server.
const localFailure fault.Code = "command_failed"

func (p printer) refusal(e *fault.Error) {
	switch {
	case len(e.Fields) > 0:
		p.line("fermata: these values were refused (%s):", e.Code)
		for _, path := range slices.Sorted(maps.Keys(e.Fields)) {
			p.line("  %s: %s", path, e.Fields[path])
		}
	case len(e.Problems) > 0:
		p.problems(e.Problems)
		p.line("fermata: the rule sets were refused (%s)", e.Code)
	case e.Code == localFailure:
		p.text("", "fermata: "+strings.TrimSpace(e.Message))
	default:
		p.line("fermata: %s (%s)", e.Message, e.Code)
	}
	if e.Code == fault.Unauthorized {
		p.line("Check --token and FERMATA_TOKEN; the token may have expired or been revoked.")
	} else if e.Hint != "" {
		p.line("%s", e.Hint)
	}
}
