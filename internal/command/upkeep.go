package command

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/datadir"
	"github.com/fermata/fermata/internal/server"
	"github.com/fermata/fermata/internal/upkeep"
)

func upkeepCommands() []*cobra.Command {
	return []*cobra.Command{backupCommand(), restoreCommand(), heldCommand(), verifyCommand(), compactCommand(), clusterCommand()}
}

func addUpkeepFlags(cmd *cobra.Command, upkeep *server.Upkeep) {
	cmd.Flags().Func("retention", "erase a run this `long` after it has ended, such as 90d (default: keep every run)",
		func(text string) (err error) {
			if upkeep.Retention, err = expr.ParseDuration(text); err == nil && upkeep.Retention < time.Second {
				err = errors.New("it must be at least 1s; leave it out to keep every run")
			}
			return err
		})
}

// onFolder completes a command that needs the data folder to itself. After showing a result that is not sound, it fails.
func onFolder[T any](
	cmd *cobra.Command, work func(dir string, progress host.Progress, args []string) (_ T, sound bool, _ error), forPeople func(printer, T),
) *cobra.Command {
	dir := cmd.Flags().String("data", defaultData, "the data `folder`, which no server may be using")
	addJSONFlag(cmd)
	cmd.Args = argsPerUse
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		bar := newProgressBar(cmd)
		result, sound, err := work(*dir, bar.move, args)
		bar.clear()
		if errors.Is(err, eventlog.ErrInUse) {
			return fmt.Errorf("a server is using the data folder %s; stop it first", *dir)
		}
		if err == nil {
			err = show(cmd, result, forPeople)
		}
		if err == nil && !sound {
			return errReported
		}
		return err
	}
	return cmd
}

func verifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Check a stopped server's data for damage",
		Long: `Check every checksum, the views against the log, that every run can be replayed, and the
contents of files. To check a running server's data, back it up and restore that elsewhere.`,
		Example: "  fermata verify --data .fermata",
	}
	rebuild := cmd.Flags().Bool("rebuild-views", false, "first derive the views anew from the log")
	return onFolder(cmd, func(dir string, progress host.Progress, _ []string) (v upkeep.Verification, _ bool, err error) {
		if *rebuild {
			err = datadir.RebuildViews(cmd.Context(), dir, progress)
		}
		if err == nil {
			v, err = upkeep.Verify(cmd.Context(), dir, progress)
		}
		return v, len(v.Damage)+len(v.DamagedFiles) == 0, err
	}, printer.verification)
}

func (p printer) verification(v upkeep.Verification) {
	damage := slices.Concat(v.Damage, v.DamagedFiles)
	for _, found := range damage {
		p.line("damaged: %s", found)
	}
	if len(damage) == 0 {
		p.line("Checked %s, %s and %s: all sound.", count(v.Commits, "commit"), count(v.Runs, "run"), count(v.Files, "file"))
	} else {
		p.line(`Found %s. "fermata verify --rebuild-views" repairs a view; the rest needs a backup.`, count(len(damage), "problem"))
	}
}

func compactCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compact",
		Short: "Free the bytes of erased runs in a stopped server's data",
		Long: `Write the log and the embedded NATS server's events anew without the bytes of erased runs, rebuild
the views, and remove the files that nothing refers to. It needs room for a second copy of the data.`,
		Example: "  fermata compact --data .fermata",
	}
	return onFolder(cmd, func(dir string, progress host.Progress, _ []string) (upkeep.Compaction, bool, error) {
		result, err := upkeep.Compact(cmd.Context(), dir, progress, server.RewriteNATS)
		return result, true, err
	}, func(p printer, c upkeep.Compaction) {
		p.line("The log went from %s to %s. Removed %s.",
			byteSize(c.BytesBefore), byteSize(c.BytesAfter), count(c.FilesRemoved, "unused file"))
	})
}

func byteSize(n int64) string {
	if n < 1<<20 {
		return fmt.Sprintf("%.1f KiB", float64(n)/(1<<10))
	}
	return fmt.Sprintf("%.1f MiB", float64(n)/(1<<20))
}
