package runs

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/cluster"
	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/base/relay"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

// Relay returns what publishes the events of runs on a NATS connection, once it is run.
func (svc *Service) Relay(conn *nats.Conn) *relay.Relay {
	config := relay.Config{
		Log:      svc.Journal.Log,
		LogID:    svc.Log.ID(),
		Conn:     conn,
		Messages: svc.Messages,
		Kin:      svc.answerBehind,
		Logger:   svc.Logger(),
	}
	if shared, ok := svc.Log.(*cluster.Log); ok {
		config.InTurn, config.Replicas = shared.RelayInTurn, shared.Replicas()
	}
	return relay.New(config)
}

type cloudEvent struct {
	SpecVersion string         `json:"specversion"`
	ID          string         `json:"id"`
	Source      string         `json:"source"`
	Type        string         `json:"type"`
	Subject     string         `json:"subject"`
	Time        time.Time      `json:"time"`
	ContentType string         `json:"datacontenttype"`
	Data        map[string]any `json:"data"`
}

// Why an event lacks its values, as its member "omitted" says.
const (
	omittedForSize    = "too_large"
	omittedForDamage  = "damaged"
	omittedForRuleset = "ruleset_unavailable"
)

// Messages fails only for a cause that passes.
func (svc *Service) Messages(ctx context.Context, c eventlog.Commit) (messages []relay.Message, err error) {
	if c.Damaged {
		return svc.damageNotice(ctx, c, eventlog.ErrDamaged), nil
	}
	id, isRun := journal.RunOfStream(c.Stream)
	if !isRun {
		return nil, nil
	}
	var s Summary
	if err := json.Unmarshal(c.Summary, &s); err != nil {
		return svc.damageNotice(ctx, c, err), nil
	}
	var rs *ruleset.RuleSet
	if s.Version != "" {
		if rs, err = svc.catalog.Version(ctx, s.Version); fault.Is(err, fault.Unavailable) {
			return nil, err
		} else if err != nil {
			svc.Logger().Warn("publishing events without their exposed values", "run", id, "error", host.CauseOf(err))
		}
	}
	err = host.WithoutPanic(func() (err error) {
		messages, err = publishedOf(c, s, rs)
		return err
	})
	if err != nil {
		return svc.damageNotice(ctx, c, err), nil
	}
	return messages, nil
}

// publishedOf leaves out the per-rule trace. The exposed values that it set go with the commit's next event.
func publishedOf(c eventlog.Commit, s Summary, rs *ruleset.RuleSet) (messages []relay.Message, _ error) {
	project, set, added := exposing(rs), map[string]any{}, map[string]any{}
	for i, event := range c.Events {
		trace := run.IsTrace(event.Type)
		if trace && rs == nil {
			continue
		}
		data, err := project.of(event)
		if err != nil {
			return nil, err
		}
		if trace {
			written, _ := data["set"].(map[string]any)
			maps.Copy(set, written)
			for key := range written {
				delete(added, key)
			}
			tails, _ := data["append"].(map[string]any)
			for key, tail := range tails {
				added[key] = withTail(added[key], tail)
			}
			continue
		}
		if len(set) > 0 {
			data["set"], set = set, map[string]any{}
		}
		if len(added) > 0 {
			data["append"], added = added, map[string]any{}
		}
		if rs == nil && s.Version != "" {
			data["omitted"] = omittedForRuleset
		}
		messages = append(messages, messageOf(c, eventID(c, i), s.Ruleset, event.Type, data))
	}
	return messages, nil
}

func messageOf(c eventlog.Commit, id, name, eventType string, data map[string]any) relay.Message {
	encode := func(data map[string]any) []byte {
		data["ruleset"] = name
		var text bytes.Buffer
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false) // which makes markup up to six times as long
		event := cloudEvent{
			"1.0",
			id,
			"/fermata/rulesets/" + name,
			eventType,
			strings.TrimPrefix(c.Stream, journal.RunStreamPrefix),
			c.Time,
			"application/json",
			data,
		}
		_ = encoder.Encode(event) // it holds only what was decoded from JSON
		return bytes.TrimSpace(text.Bytes())
	}
	return relay.Message{Subject: "fermata.events." + name + "." + eventType, ID: id, Data: encode(data), Shorten: func(room int) []byte {
		shown := map[string]any{"omitted": omittedForSize}
		keep(shown, data, run.Members(eventType, run.ShowAll))
		if short := encode(shown); len(short) <= room {
			return short
		}
		return encode(map[string]any{"omitted": omittedForSize})
	}}
}

// damageNotice stands in for all the events of a commit that cannot be read.
func (svc *Service) damageNotice(ctx context.Context, c eventlog.Commit, cause error) []relay.Message {
	svc.Logger().Error("the feed goes on past a commit that cannot be read", "position", c.Position, "stream", c.Stream, "error", cause)
	if _, isRun := journal.RunOfStream(c.Stream); !isRun {
		return nil
	}
	if c.Time.IsZero() {
		c.Time = journal.Now()
	}
	id := strings.TrimSuffix(eventID(c, 0), "0") + omittedForDamage
	return []relay.Message{messageOf(c, id, svc.rulesetAt(ctx, c.Origin), "run.damaged", map[string]any{"omitted": omittedForDamage})}
}

// rulesetAt names the rule set of the run that began at a position, without reading the run. It is "_" if the views cannot tell.
func (svc *Service) rulesetAt(ctx context.Context, origin eventlog.Position) string {
	rank := func(position eventlog.Position) []byte { return binary.BigEndian.AppendUint64(nil, uint64(position)) }
	rows, _, err := svc.Journal.Merge(ctx, journal.Merge{
		View: RunsView, RankBytes: RunRankBytes, Prefixes: [][]byte{nil},
		Admit: func([]string) bool { return true }, After: rank(origin - 1), Limit: 1,
	})
	if err != nil || len(rows) == 0 || !bytes.Equal(rows[0].Rank, rank(origin)) {
		return "_"
	}
	return rows[0].Group[0]
}

// withTail joins two additions to a list or a text. head may be nil.
func withTail(head, tail any) any {
	if items, isList := tail.([]any); isList {
		earlier, _ := head.([]any)
		return slices.Concat(earlier, items)
	}
	earlier, _ := head.(string)
	text, _ := tail.(string)
	return earlier + text
}
