package console

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/base/permit"
	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/files"
	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/review"
	"github.com/fermata/fermata/workflow/access"
)

// auditView holds a lasting row for each administrative event, by its commit's position and its index, newest first.
const auditView = "audit"

var auditedKinds = []string{
	catalog.Stream,
	"proposal",
	review.ReplayKind,
	"token",
	"group",
	"user",
	"switch",
	"project",
	string(files.Storage),
	string(files.Context),
}

// An AuditEntry is one administrative event.
type AuditEntry struct {
	Time time.Time `json:"time"`
	// Type is the event's, such as token.revoked.
	Type string       `json:"type"`
	By   access.Actor `json:"by"`
	// Subject names what changed, and Detail says what it became.
	Subject string `json:"subject"`
	Detail  string `json:"detail,omitempty"`
}

// An AuditPage is part of the audit trail. The last has no NextCursor.
type AuditPage struct {
	Entries    []AuditEntry `json:"entries"`
	NextCursor string       `json:"next_cursor,omitempty"`
}

// Rows derives the audit trail's rows from a commit of any stream.
func Rows(c eventlog.Commit) (rows []eventlog.Row) {
	kind, key, _ := strings.Cut(c.Stream, "/")
	if !slices.Contains(auditedKinds, kind) {
		return nil
	}
	for i, stored := range c.Events {
		var event catalog.Event // a record's change has its By
		if json.Unmarshal(stored.Data, &event) != nil {
			continue
		}
		place := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(nil, ^uint64(c.Position)), ^uint32(i))
		if routine(kind, stored.Type, event.By) {
			if c.Version == 1 { // the log looks for lasting rows only in streams that begin with one
				rows = append(rows, eventlog.Row{View: "unaudited", Key: place, Lasting: true})
			}
			continue
		}
		entry := AuditEntry{
			Time:    c.Time.UTC().Truncate(time.Millisecond),
			Type:    stored.Type,
			By:      event.By,
			Subject: cmp.Or(event.Name, event.Proposal, key),
		}
		entry.Detail = cmp.Or(event.Version, auditDetail(kind, c.Summary))
		value, _ := json.Marshal(entry) // it has only text and a time
		rows = append(rows, eventlog.Row{View: auditView, Key: place, Value: value, Lasting: true})
	}
	return rows
}

// routine events come from runs and clients at work, and would drown the others.
func routine(kind, eventType string, by access.Actor) bool {
	byRun := by.Kind == access.KindOperator && strings.HasPrefix(by.Name, "run ") // see asRun
	return byRun || eventType == "token.refreshed" || eventType == identity.ReliedOn ||
		kind == "project" && eventType != "project.created" && eventType != "project.deleted"
}

// auditDetail picks from a record what may be shown: the rest holds digests of secrets.
func auditDetail(kind string, record []byte) string {
	var shown struct {
		Name, Tools string
		Roles       []string
		RelayLinks  bool `json:"relay_links"`
	}
	_ = json.Unmarshal(record, &shown) // a record of another shape, or none, leaves it empty
	switch kind {
	case "token":
		if shown.RelayLinks {
			return shown.Name + ", which relays links"
		}
		return shown.Name
	case "group":
		return shown.Tools
	case "user":
		return strings.Join(shown.Roles, ", ")
	case "switch":
		return map[string]string{"true": "on", "false": "off"}[string(record)]
	case string(files.Storage), string(files.Context):
		return kind
	}
	return ""
}

// Audit lists the changes to rule sets, proposals, tokens, groups, users, switches, projects and files,
// and each use of replay, newest first.
func (svc *Service) Audit(ctx context.Context, p access.Principal, page journal.Page) (result AuditPage, _ error) {
	const keyBytes = 12
	from, limit, err := page.Parse(keyBytes)
	if err := cmp.Or(permit.Admin(p, "read the audit trail"), err); err != nil {
		return result, err
	}
	result.Entries = []AuditEntry{}
	err = svc.Journal.View(ctx, auditView, func(rows eventlog.Cursor) error {
		for k, v := rows.Seek(from); k != nil; k, v = rows.Next() {
			if len(result.Entries) == limit {
				result.NextCursor = journal.CursorAt(k)
				break
			}
			var entry AuditEntry
			if err := json.Unmarshal(v, &entry); err != nil {
				return err
			}
			result.Entries = append(result.Entries, entry)
		}
		return nil
	})
	return result, err
}
