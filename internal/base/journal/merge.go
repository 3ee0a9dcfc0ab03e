package journal

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/fermata/fermata/eventlog"
)

// A Merge reads one page from a view whose keys are a group, made by [GroupKey],
// then a rank of fixed length. So one row serves every filter over the groups.
type Merge struct {
	View      string
	RankBytes int
	// Prefixes narrow the groups to look at; the empty one means all.
	Prefixes [][]byte
	Admit    func(group []string) bool
	// After is the last rank of the page before, or nil.
	After      []byte
	Descending bool
	Limit      int
}

// A Ranked is one row of a [Merge].
type Ranked struct {
	Group       []string
	Rank, Value []byte
}

// GroupKey joins the parts of a group, which hold no NUL.
func GroupKey(parts ...string) []byte { return []byte(strings.Join(parts, "\x00") + "\x00") }

// Merge returns the rows of the admitted groups in order of rank, one row for each rank.
func (j Journal) Merge(ctx context.Context, m Merge) (page []Ranked, more bool, err error) {
	err = j.View(ctx, m.View, func(rows eventlog.Cursor) error {
		for _, prefix := range m.Prefixes {
			for k, _ := rows.Seek(prefix); k != nil && bytes.HasPrefix(k, prefix); {
				group := bytes.Clone(k[:len(k)-m.RankBytes])
				if parts := strings.Split(string(group[:len(group)-1]), "\x00"); m.Admit(parts) {
					page = m.take(rows, group, parts, page)
				}
				k, _ = rows.Seek(pastGroup(group))
			}
		}
		return nil
	})
	return page[:min(len(page), m.Limit)], len(page) > m.Limit, err
}

func pastGroup(group []byte) []byte { return slices.Concat(group[:len(group)-1], []byte{1}) }

// take merges a group's rows into page, which it keeps to one more than the limit.
func (m Merge) take(rows eventlog.Cursor, group []byte, parts []string, page []Ranked) []Ranked {
	var k, v []byte
	next, sign := rows.Next, 1
	switch {
	case !m.Descending:
		k, v = rows.Seek(slices.Concat(group, m.After, []byte{0}))
	case m.After == nil:
		k, v = rows.SeekBefore(pastGroup(group))
	default:
		k, v = rows.SeekBefore(slices.Concat(group, m.After))
	}
	if m.Descending {
		next, sign = rows.Prev, -1
	}
	for ; bytes.HasPrefix(k, group); k, v = next() {
		rank := k[len(group):]
		i, seen := slices.BinarySearchFunc(page, rank, func(r Ranked, rank []byte) int { return sign * bytes.Compare(r.Rank, rank) })
		if i > m.Limit {
			break
		}
		if !seen {
			page = slices.Insert(page[:min(len(page), m.Limit)], i, Ranked{parts, bytes.Clone(rank), bytes.Clone(v)})
		}
	}
	return page
}
