package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/archive"
	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/server"
	"github.com/fermata/fermata/internal/surface/client"
	"github.com/fermata/fermata/internal/upkeep"
)

type savedBackup struct {
	File      string    `json:"file"`
	Bytes     int64     `json:"bytes"`
	CreatedAt time.Time `json:"created_at"`
	// WaitingMessages are not in the backup.
	WaitingMessages uint64 `json:"waiting_messages,omitempty"`
}

func backupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Save the log, the files and the key, while the server runs or not",
		Long: `Save the log, the files and the key. FILE is replaced only by a whole backup.
Keep it as private as the data folder: it is enough to make every open link.`,
		Example: "  fermata backup fermata.tar.gz",
		Args:    argsPerUse,
		RunE: func(cmd *cobra.Command, args []string) error {
			bar := newProgressBar(cmd)
			saved, err := saveBackup(cmd, args[0], bar.move)
			if bar.clear(); err != nil {
				return err
			}
			return show(cmd, saved, func(p printer, s savedBackup) {
				p.line("Saved %s, %s.", s.File, byteSize(s.Bytes))
				if s.WaitingMessages > 0 {
					p.line("It does not hold %s still waiting to start a run, as for a disabled rule set.",
						count(int(s.WaitingMessages), "NATS message"))
				}
			})
		},
	}
	addRemoteFlags(cmd)
	addJSONFlag(cmd)
	return cmd
}

// openBackup lets the folder's lock tell whether a server runs, since a killed one leaves its server.json.
// If none does, it also counts the messages that wait; a server tells of them in the backup.
func openBackup(cmd *cobra.Command, progress host.Progress) (_ io.ReadCloser, waiting uint64, _ error) {
	if flagText(cmd, "server") == "" {
		backup, err := upkeep.Backup(cmd.Context(), flagText(cmd, "data"), progress)
		if err == nil {
			if waiting, err = server.WaitingMessages(flagText(cmd, "data")); err != nil {
				cmd.PrintErrln("Cannot count the NATS messages that wait for triggers, which a backup does not hold:", err)
			}
			return backup, waiting, nil
		}
		if !errors.Is(err, eventlog.ErrInUse) {
			return nil, 0, err
		}
	}
	api, err := connect(cmd)
	if err != nil {
		return nil, 0, err
	}
	progress("copying the log", 0, 1)
	backup, err := api.Open(cmd.Context(), client.Route(http.MethodGet, "backup"))
	return backup, 0, err
}

func saveBackup(cmd *cobra.Command, path string, progress host.Progress) (savedBackup, error) {
	if err := checkBackupPath(path, flagText(cmd, "data")); err != nil {
		return savedBackup{}, err
	}
	partial, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".partial")
	if err != nil {
		return savedBackup{}, fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(partial.Name())
	defer partial.Close()
	backup, waiting, err := openBackup(cmd, progress)
	if err != nil {
		return savedBackup{}, err
	}
	defer backup.Close()
	saved, err := copyChecked(cmd.Context(), partial, backup, progress)
	saved.WaitingMessages += waiting
	if saved.File = path; err == nil {
		err = cmp.Or(partial.Sync(), partial.Close())
	}
	if err != nil {
		return saved, fmt.Errorf("%s was not written: %w", path, err)
	}
	return saved, os.Rename(partial.Name(), path)
}

func checkBackupPath(path, dir string) error {
	if info, err := os.Stat(path); path == "-" || err == nil && !info.Mode().IsRegular() {
		return usagef("%s is not a file; name one, such as fermata.tar.gz", path)
	}
	parent, _ := os.Stat(filepath.Dir(path)) // a missing folder is the same as no other
	data, _ := os.Stat(dir)
	if os.SameFile(parent, data) {
		return usagef("%s is in the data folder; keep a backup elsewhere", path)
	}
	return nil
}

// copyChecked reads the backup as a restore would, so that one which broke off is not kept.
func copyChecked(ctx context.Context, to *os.File, backup io.Reader, progress host.Progress) (savedBackup, error) {
	manifest, err := archive.Read(ctx, io.TeeReader(backup, to), func(done, total int64) { progress("saving", done, total) },
		func(_ string, content io.Reader) error {
			_, err := io.Copy(io.Discard, content)
			return err
		})
	if unwritten, ok := errors.AsType[*os.PathError](err); ok {
		err = unwritten
	}
	size, seekErr := to.Seek(0, io.SeekCurrent)
	return savedBackup{Bytes: size, CreatedAt: manifest.CreatedAt, WaitingMessages: manifest.WaitingMessages}, cmp.Or(err, seekErr)
}
