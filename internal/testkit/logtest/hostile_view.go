package logtest

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/fermata/fermata/eventlog"
)

// View implements [eventlog.Log]. It wipes the bytes that it lent when read
// returns, so a reader that keeps them is found out.
func (h *Hostile) View(ctx context.Context, view string, read func(eventlog.Cursor) error) error {
	if err := h.usable(ctx); err != nil {
		return err
	}
	h.mu.Lock()
	h.drift()
	c := &cursor{rows: slices.Clone(h.views[view]), at: -1}
	h.mu.Unlock()
	err := read(c)
	for _, b := range c.lent {
		clear(b)
	}
	return err
}

// catchUp makes reads include the first n commits.
func (h *Hostile) catchUp(n int) {
	for ; h.seen < n; h.seen++ {
		c := h.commits[h.seen]
		if c.Version > 1 {
			for _, row := range h.index(clone(h.commits[h.streams[c.Stream][c.Version-2]])) {
				if i, found := findRow(h.views[row.View], row.Key); found && !row.Lasting {
					h.views[row.View] = slices.Delete(h.views[row.View], i, i+1)
				}
			}
		}
		if c.Tombstone {
			continue
		}
		for _, row := range h.index(clone(c)) {
			i, found := findRow(h.views[row.View], row.Key)
			if found || len(row.Key) == 0 {
				panic(fmt.Sprintf("logtest: stream %q gives view %q the key %q, which is empty or taken", c.Stream, row.View, row.Key))
			}
			h.views[row.View] = slices.Insert(h.views[row.View], i, row)
		}
	}
}

type cursor struct {
	rows []eventlog.Row
	at   int
	lent [][]byte
}

func (c *cursor) Seek(key []byte) (k, v []byte) {
	i, _ := findRow(c.rows, key)
	return c.moveTo(i)
}

func (c *cursor) SeekBefore(key []byte) (k, v []byte) {
	i, _ := findRow(c.rows, key)
	return c.moveTo(i - 1)
}

func (c *cursor) Next() (k, v []byte) { return c.moveTo(min(c.at+1, len(c.rows))) }
func (c *cursor) Prev() (k, v []byte) { return c.moveTo(max(c.at-1, -1)) }

func (c *cursor) moveTo(i int) (k, v []byte) {
	if c.at = i; i < 0 || i == len(c.rows) {
		return nil, nil
	}
	k, v = bytes.Clone(c.rows[i].Key), append([]byte{}, c.rows[i].Value...)
	c.lent = append(c.lent, k, v)
	return k, v
}
