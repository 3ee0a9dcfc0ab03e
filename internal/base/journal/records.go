package journal

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"strings"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/workflow/access"
)

// Records are small documents of one kind, such as tokens. Each is the stream
// KIND/KEY, whose summary is the whole document, and a row of the view KIND.
type Records[T any] struct {
	Journal
	Kind string
}

// A Change names what happens to a record, for its event.
type Change struct {
	// Type is the event's, such as token.revoked.
	Type string       `json:"-"`
	By   access.Actor `json:"by"`
}

// RecordRows indexes the latest commit of a record.
func RecordRows(c eventlog.Commit) []eventlog.Row {
	kind, key, isRecord := strings.Cut(c.Stream, "/")
	if !isRecord || len(c.Summary) == 0 {
		return nil
	}
	return []eventlog.Row{{View: kind, Key: []byte(key), Value: append(binary.BigEndian.AppendUint64(nil, c.Version), c.Summary...)}}
}

func decodeRow[T any](value []byte) (doc *T, version uint64, err error) {
	doc = new(T)
	return doc, binary.BigEndian.Uint64(value), json.Unmarshal(value[8:], doc)
}

// Get returns a record, or nil if there is none.
func (r Records[T]) Get(ctx context.Context, key string) (*T, error) {
	doc, _, err := r.get(ctx, key)
	return doc, err
}

func (r Records[T]) get(ctx context.Context, key string) (doc *T, version uint64, err error) {
	err = r.View(ctx, r.Kind, func(rows eventlog.Cursor) (err error) {
		if k, v := rows.Seek([]byte(key)); k != nil && string(k) == key {
			doc, version, err = decodeRow[T](v)
		}
		return err
	})
	return doc, version, err
}

// Deleted reports whether there was once a record with the key, and now is none.
func (r Records[T]) Deleted(ctx context.Context, key string) (deleted bool, err error) {
	if doc, err := r.Get(ctx, key); doc != nil || err != nil {
		return false, err
	}
	err = r.Replay(ctx, r.Kind+"/"+key, 0, func(c eventlog.Commit) (bool, error) {
		deleted = len(c.Summary) == 0
		return true, nil
	})
	return deleted, err
}

// Update replaces a record with what edit makes of it; nil is no record, on both
// sides. edit may change its argument, and is called again after a rival's write.
// Nothing is written if it fails or changes nothing.
func (r Records[T]) Update(ctx context.Context, key string, change Change, edit func(*T) (*T, error)) (doc *T, err error) {
	err = Retry(func() error {
		old, version, err := r.get(ctx, key)
		c := eventlog.Commit{Stream: r.Kind + "/" + key, Version: version + 1, Time: Now()}
		before := encode(old)
		if err == nil && old == nil { // a deleted record has no row, but its stream goes on
			err = r.Replay(ctx, c.Stream, 0, func(earlier eventlog.Commit) (bool, error) {
				c.Version, c.Summary = earlier.Version+1, earlier.Summary
				return true, nil
			})
		}
		switch {
		case err != nil:
			return err
		case len(c.Summary) > 0: // made since the view was read
			return eventlog.ErrConflict
		}
		if doc, err = edit(old); err != nil {
			return err
		}
		if c.Summary = encode(doc); bytes.Equal(c.Summary, before) {
			return nil
		}
		c.Events = []eventlog.Event{{Type: change.Type, Data: encode(&change)}}
		return r.Append(ctx, c)
	})
	return doc, err
}

// Put creates or replaces a record.
func (r Records[T]) Put(ctx context.Context, key string, change Change, doc T) error {
	_, err := r.Update(ctx, key, change, func(*T) (*T, error) { return &doc, nil })
	return err
}

// Delete removes a record, and reports whether there was one.
func (r Records[T]) Delete(ctx context.Context, key string, change Change) (existed bool, err error) {
	_, err = r.Update(ctx, key, change, func(old *T) (*T, error) {
		existed = old != nil
		return nil, nil
	})
	return existed, err
}

// Scan calls each, in order, for the records whose keys start with prefix and come after a key, until
// it returns false. each does no I/O. A long read would hold up writers, so many records are no snapshot.
func (r Records[T]) Scan(ctx context.Context, prefix, after string, each func(key string, doc *T) (more bool)) (err error) {
	const stretch = 4096
	for from := []byte(max(prefix, after+"\x00")); from != nil && err == nil; {
		err = r.View(ctx, r.Kind, func(rows eventlog.Cursor) error {
			k, v := rows.Seek(from)
			from = nil
			for read := 0; k != nil && bytes.HasPrefix(k, []byte(prefix)); k, v = rows.Next() {
				if read++; read > stretch {
					from = bytes.Clone(k)
					break
				}
				doc, _, err := decodeRow[T](v)
				if err != nil || !each(string(k), doc) {
					return err
				}
			}
			return nil
		})
	}
	return err
}

// encode is for documents of plain fields, which always have a JSON form.
func encode[T any](doc *T) []byte {
	if doc == nil {
		return nil
	}
	data, err := json.Marshal(doc)
	if err != nil {
		panic(err)
	}
	return data
}
