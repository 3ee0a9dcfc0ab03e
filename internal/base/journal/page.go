package journal

import (
	"cmp"
	"context"
	"encoding/base64"

	"github.com/fermata/fermata/workflow/fault"
)

// The sizes of a page.
const (
	defaultPageSize = 50
	MaxPageSize     = 1000
)

// A Page asks for part of a list.
type Page struct {
	// Cursor is the NextCursor of the page before, or empty.
	Cursor string
	// Limit is 50 if zero, and at most 1,000.
	Limit int
}

// Parse returns the cursor's bytes, or nil. If size is not 0, they must have that length.
func (p Page) Parse(size int) (after []byte, limit int, err error) {
	if p.Limit < 0 || p.Limit > MaxPageSize {
		return nil, 0, fault.New(fault.Malformed, "the limit of a page is from 1 to %d", MaxPageSize)
	}
	if p.Cursor != "" {
		if after, err = base64.RawURLEncoding.DecodeString(p.Cursor); err != nil || size > 0 && len(after) != size {
			return nil, 0, fault.New(fault.Malformed, "the cursor is not one that this list gave")
		}
	}
	return after, cmp.Or(p.Limit, defaultPageSize), nil
}

// CursorAt is the cursor of the page after the row with this key.
func CursorAt(last []byte) string { return base64.RawURLEncoding.EncodeToString(last) }

// PageOf lists the records under a prefix, as show gives them. It skips those for which show gives false.
func PageOf[T, Shown any](
	ctx context.Context,
	records Records[T],
	prefix string,
	page Page,
	show func(*T) (Shown, bool),
) (list []Shown, next string, err error) {
	after, limit, err := page.Parse(0)
	if err != nil {
		return nil, "", err
	}
	list = []Shown{}
	var last string
	err = records.Scan(ctx, prefix, string(after), func(key string, doc *T) bool {
		shown, ok := show(doc)
		switch {
		case !ok:
		case len(list) == limit:
			next = CursorAt([]byte(last))
		default:
			list, last = append(list, shown), key
		}
		return next == ""
	})
	return list, next, err
}
