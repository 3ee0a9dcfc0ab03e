package command

import (
	"errors"
	"log/slog"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/server"
	"github.com/fermata/fermata/internal/server/broker"
	"github.com/fermata/fermata/internal/upkeep"
)

func addReplicasFlag(cmd *cobra.Command, replicas *int) {
	const most = 5 // JetStream's limit
	cmd.Flags().Func("replicas", "keep a cluster's data on this `number` of NATS servers (default 3)", func(text string) (err error) {
		if *replicas, err = strconv.Atoi(text); err != nil || *replicas < 1 || *replicas > most {
			return errors.New("it must be from 1 to 5")
		}
		return nil
	})
}

func checkCluster(cmd *cobra.Command, config *server.Config) error {
	switch {
	case !config.Cluster && cmd.Flags().Changed("replicas"):
		return usagef("--replicas needs --cluster")
	case config.Cluster && config.NATSURL == "":
		return usagef("--cluster needs --nats-url, the NATS servers that keep the log")
	case config.Cluster && config.Key == nil:
		return usagef(`--cluster needs the same --key on every node; "openssl rand -hex %d" makes one`, keyBytes)
	}
	return nil
}

func clusterCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "cluster",
		Short:   "Move a single server's data into a cluster",
		Example: "  fermata cluster import --nats-url nats://127.0.0.1:4222",
	}
	return withSubcommands(cmd, importCommand())
}

func importCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import",
		Short: "Found a cluster with a stopped server's data",
		Long: `Send a stopped server's log and files to NATS, and make its folder a node of the new cluster.
Run it before any node starts. Open links and connection tokens keep working.

Given a node's folder, it founds the cluster again after NATS has lost the log.`,
		Example: "  fermata cluster import --data .fermata --nats-url nats://127.0.0.1:4222",
	}
	var into upkeep.Cluster
	urls := cmd.Flags().String("nats-url", "", "the `URL` of the NATS servers that will keep the log")
	cmd.Flags().String("key", "", "the server's key, in `hex`, if it was given one")
	addReplicasFlag(cmd, &into.Replicas)
	return onFolder(cmd, func(dir string, progress host.Progress, _ []string) (result upkeep.Import, _ bool, _ error) {
		if *urls == "" {
			return result, false, usagef("give --nats-url, the NATS servers that will keep the log")
		}
		key, err := keyFlag(cmd)
		if err == nil {
			into.Conn, err = broker.Dial(*urls,
				slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelWarn})))
		}
		if err != nil {
			return result, false, err
		}
		defer into.Conn.Close()
		result, err = into.Import(cmd.Context(), dir, key, progress)
		return result, true, err
	}, func(p printer, moved upkeep.Import) {
		p.line("Moved %s and %s into the cluster.", count(moved.Commits, "commit"), count(moved.Files, "file"))
		if moved.LostFiles > 0 {
			p.line("NATS has lost the contents of %s. A backup may have them.", count(moved.LostFiles, "file"))
		}
		if flagText(cmd, "key") == "" {
			p.line("Start each node with --cluster, the same --nats-url, and the --key that is in %s.",
				filepath.Join(flagText(cmd, "data"), "key"))
		} else {
			p.line("Start each node with --cluster, and the same --nats-url and --key.")
		}
		p.line("The nodes share one admin token, which each writes to its server.json.")
		p.line("The old data is in %s. Delete it once the cluster serves.", moved.Left)
	})
}
