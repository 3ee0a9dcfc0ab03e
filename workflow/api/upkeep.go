package api

import (
	"io"
	"net/http"

	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/internal/upkeep"
)

func upkeepRoutes(e *services.All) resource {
	const gzipType = "application/gzip"
	return resource{"upkeep", []route{{
		method: "DELETE", path: v1 + "/runs/{id}", id: "eraseRun", summary: "Erase a run that has ended, with its files and NATS messages",
		endpoint: does(func(c *call) error { return e.Runs.EraseRun(c.ctx, c.by, c.PathValue("id")) }),
	}, {
		method: "GET", path: v1 + "/held", id: "listHeld", summary: "List the users, tokens and runs that a restore has put on hold",
		parameters: paging(),
		endpoint:   paged(func(c *call, page journal.Page) (upkeep.HeldPage, error) { return e.Upkeep.Held(c.ctx, c.by, page) }),
	}, {
		method: "POST", path: v1 + "/held/release", id: "release", summary: "Let some or all of what is held work again",
		endpoint: exchanges(func(c *call, r upkeep.ReleaseRequest) (upkeep.Released, error) {
			return e.Upkeep.Release(c.ctx, c.by, r)
		}),
	}, {
		method: "GET", path: v1 + "/backup", id: "backup", summary: "Download a backup of the log, the files and the key",
		endpoint: endpoint{status: http.StatusOK, reply: content{gzipType: nil}, serve: func(c *call) error {
			backup, err := e.Upkeep.Backup(c.ctx, c.by)
			if err != nil {
				return err
			}
			defer backup.Close()
			c.w.Header().Set("Content-Type", gzipType)
			if _, err := io.Copy(c.w, backup); err != nil {
				e.Logger().Warn("a backup broke off", "error", err)
				panic(http.ErrAbortHandler) // or the client would see a proper end
			}
			return nil
		}},
	}}}
}
