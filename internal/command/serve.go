package command

import (
	"encoding/hex"
	"log/slog"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fermata/fermata/internal/server"
	"github.com/fermata/fermata/workflow/effect"
)

const (
	defaultListen     = "127.0.0.1:8420"
	defaultNATSListen = "127.0.0.1:8422"
	keyBytes          = 32
)

func serveCommand(own ownActions) *cobra.Command {
	config := server.Config{Actions: own}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the server",
		Long: `Run the server: the engine, the form pages, the API, MCP and NATS.

When it is ready it writes server.json in the data folder, which the other commands read.
Rule sets see FERMATA_VAR_NAME as vars.NAME, and FERMATA_SECRET_NAME as secrets.NAME.
` + environmentHelp,
		Example: "  fermata serve --rules examples --mcp",
		Args:    argsPerUse,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := completeConfig(cmd, &config); err != nil {
				return err
			}
			running, err := server.Start(cmd.Context(), config)
			if err != nil {
				return err
			}
			return running.Wait(cmd.Context())
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&config.Dir, "data", defaultData, "the `folder` that holds all state")
	flags.StringVar(&config.Rules, "rules", "", "publish this `folder`'s rule sets at start and when they change")
	flags.StringVar(&config.Listen, "listen", defaultListen, "the `HOST:PORT` for HTTP; port 0 picks a free one")
	flags.StringVar(&config.BaseURL, "base-url", "", "the `URL` that links start with (default: the address listened on)")
	flags.BoolVar(&config.MCP, "mcp", false, "serve MCP at /mcp")
	flags.StringVar(&config.NATSListen, "nats-listen", defaultNATSListen, "the `HOST:PORT` of the embedded NATS server")
	flags.StringVar(&config.NATSURL, "nats-url", "", "use the NATS server at this `URL` in place of the embedded one")
	flags.BoolVar(&config.Cluster, "cluster", false, "share one log, at --nats-url, with the other nodes that have the same --key")
	addReplicasFlag(cmd, &config.Replicas)
	flags.StringVar(&config.SMTP, "smtp", "", "the mail server's `URL`: smtp://[USER:PASSWORD@]HOST:PORT, or smtps://")
	flags.StringVar(&config.MailFrom, "mail-from", "", "the `address` that mail comes from")
	flags.StringSliceVar(&config.AllowHosts, "allow-host", nil, "let the http action reach this private or loopback `host`; repeatable")
	flags.String("key", "", "sign links with these 32 bytes, in `hex` (default: a key made in the data folder)")
	addSignInFlags(cmd, &config.SignIn)
	addUpkeepFlags(cmd, &config.Upkeep)
	addOperationsFlags(cmd, &config.Operations)
	return cmd
}

func completeConfig(cmd *cobra.Command, config *server.Config) (err error) {
	if config.NATSURL != "" && cmd.Flags().Changed("nats-listen") {
		return usagef("give --nats-listen for the embedded NATS server or --nats-url for another, not both")
	}
	if o := config.Operations; (o.TLSCert == "") != (o.TLSKey == "") {
		return usagef("give both --tls-cert and --tls-key")
	}
	if config.BaseURL != "" {
		if _, err := server.ParseBaseURL(config.BaseURL); err != nil {
			return usagef("--base-url: %w", err)
		}
	}
	if err := effect.CheckAllowHosts(config.AllowHosts); err != nil {
		return usagef("--allow-host: %w", err)
	}
	if config.Key, err = keyFlag(cmd); err != nil {
		return err
	}
	if err := checkCluster(cmd, config); err != nil {
		return err
	}
	config.Vars, config.Secrets = environmentUnder(varPrefix), environmentUnder(secretPrefix)
	config.Version = version()
	config.Logger, err = serverLogger(cmd)
	return err
}

// keyFlag returns nil if none is given.
func keyFlag(cmd *cobra.Command) ([]byte, error) {
	text := strings.TrimSpace(flagText(cmd, "key"))
	if text == "" {
		return nil, nil
	}
	key, err := hex.DecodeString(text)
	if err != nil || len(key) != keyBytes {
		return nil, usagef(`--key must be %d hexadecimal digits; "openssl rand -hex %d" makes one`, 2*keyBytes, keyBytes)
	}
	return key, nil
}

func addOperationsFlags(cmd *cobra.Command, o *server.Operations) {
	flags := cmd.Flags()
	flags.StringVar(&o.TLSCert, "tls-cert", "", "serve HTTPS with the certificate chain in this PEM `file`; needs --tls-key")
	flags.StringVar(&o.TLSKey, "tls-key", "", "the PEM `file` with the private key of --tls-cert")
	flags.StringVar(&o.MetricsToken, "metrics-token", "", "serve /metrics only to those who send this bearer `token`")
	flags.Var(&o.TrustedProxies, "trusted-proxy", "believe X-Forwarded-For from this `address` or network; may be repeated")
	flags.BoolVar(&o.Profiling, "profiling", false, "serve Go's profiles at /debug/pprof/, to the admin token")
	flags.String("log-format", "text", "the log's `format`: text or json")
	flags.String("log-level", "info", "the lowest `level` to log: debug, info, warn or error")
}

func serverLogger(cmd *cobra.Command) (*slog.Logger, error) {
	var level slog.Level
	if text := flagText(cmd, "log-level"); level.UnmarshalText([]byte(text)) != nil {
		return nil, usagef("--log-level must be debug, info, warn or error, not %q", text)
	}
	options := &slog.HandlerOptions{Level: level}
	switch format := flagText(cmd, "log-format"); strings.ToLower(format) {
	case "text":
		return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), options)), nil
	default:
		return nil, usagef("--log-format must be text or json, not %q", format)
	}
}
