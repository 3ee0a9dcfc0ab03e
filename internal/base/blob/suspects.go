package blob

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/fermata/fermata/eventlog"
)

// suspectsFile lists the contents that were stored when a damaged commit was first met.
const suspectsFile = "kept.json"

type suspects struct {
	Damaged eventlog.Position `json:"damaged_commit"`
	Digests []string          `json:"digests"`
}

// Suspects implements [Contents].
func (s *Store) Suspects(ctx context.Context, damaged eventlog.Position) ([]string, error) {
	return s.suspectsAmong(ctx, s, damaged)
}

// Suspects implements [Contents].
func (s *Shared) Suspects(ctx context.Context, damaged eventlog.Position) ([]string, error) {
	return s.spool.suspectsAmong(ctx, s, damaged)
}

// suspectsAmong makes the list anew if it is lost or unreadable, which errs towards keeping.
func (s *Store) suspectsAmong(ctx context.Context, contents Contents, damaged eventlog.Position) ([]string, error) {
	var list suspects
	path := filepath.Join(s.dir, suspectsFile)
	if text, err := os.ReadFile(path); err == nil && json.Unmarshal(text, &list) == nil && list.Damaged >= damaged {
		return list.Digests, nil
	}
	digests, err := contents.Digests(ctx)
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(suspects{damaged, digests})
	return digests, cmp.Or(err, os.WriteFile(path, text, 0o600))
}
