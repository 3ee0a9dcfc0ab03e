package command

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"regexp"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/fermata/fermata/internal/base/relay"
	"github.com/fermata/fermata/internal/server"
	"github.com/fermata/fermata/workflow/fault"
)

var rulesetName = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)

func tailCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tail",
		Short: "Follow the events of all runs",
		Long: `Follow events from NATS until Ctrl-C. With --json each line is a CloudEvent,
with a cursor that --from takes. A connection token needs logs access, and
follows only new events of its own rule sets.`,
		Example: "  fermata tail --ruleset expense_approval --from start",
		Args:    argsPerUse,
		RunE:    func(cmd *cobra.Command, _ []string) error { return tail(cmd) },
	}
	addRemoteFlags(cmd)
	addJSONFlag(cmd)
	cmd.Flags().String("nats-url", "", "the NATS server's `URL` (default: the one in --data)")
	cmd.Flags().String("ruleset", "", "only events of the rule set with this `name`")
	cmd.Flags().String("from", "", "begin after this `cursor`, or at \"start\" (default: new events only)")
	return cmd
}

func tail(cmd *cobra.Command) error {
	ruleset := flagText(cmd, "ruleset")
	if ruleset != "" && !rulesetName.MatchString(ruleset) {
		return usagef("--ruleset: %q is not a rule set's name, which has only a-z, 0-9 and _", ruleset)
	}
	nc, err := dialEvents(cmd)
	if err != nil {
		return err
	}
	defer nc.Close()
	each := output(cmd).event
	if wantsJSON(cmd) {
		each = output(cmd).eventJSON
	}
	ready := func() { errorOutput(cmd).line("Following events; Ctrl-C stops.") }
	return follow(cmd.Context(), nc, ruleset, flagText(cmd, "from"), ready, each)
}

func dialEvents(cmd *cobra.Command) (*nats.Conn, error) {
	address, token := flagText(cmd, "nats-url"), strings.TrimSpace(flagText(cmd, "token"))
	info, err := locate(cmd)
	if address = cmp.Or(address, info.NATSURL); address == "" {
		return nil, cmp.Or(err, usagef("events come from NATS: with --server, also give --nats-url"))
	}
	if address == info.NATSURL && !info.NATSExternal {
		token = cmp.Or(token, info.AdminToken)
	}
	nc, err := nats.Connect(address, nats.Name("fermata tail"), nats.Token(token), nats.MaxReconnects(-1),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})) // follow reports what matters
	if errors.Is(err, nats.ErrAuthorization) {
		return nil, errNATSRefused
	}
	if _, malformed := errors.AsType[*url.Error](err); malformed { // its text would quote a password
		return nil, usagef("--nats-url must read like nats://HOST:PORT")
	}
	if err != nil {
		return nil, fault.New(fault.Unavailable, "cannot connect to NATS: %v", err).
			WithHint("Check that the server is running, and --nats-url.")
	}
	return nc, nil
}

var errNATSRefused = fault.New(fault.Forbidden, "NATS refused the token").
	WithHint("It takes the admin token, or a valid connection token made with --logs read.")

// follow hands each event to each until ctx ends, which is no failure.
func follow(ctx context.Context, nc *nats.Conn, ruleset, from string, ready func(), each func(cursor string, data []byte) error) error {
	err := relay.Tail(ctx, nc, server.Subject(ruleset), from, ready, each)
	switch {
	case ctx.Err() != nil:
		return nil //nolint:nilerr // the end of ctx is how following stops
	case errors.Is(nc.LastError(), nats.ErrAuthorization):
		return errNATSRefused
	}
	return err
}
