package console

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/workflow/fault"
)

// CursorPage is the page of a list that the request's query asks for.
func CursorPage(r *http.Request) journal.Page {
	return journal.Page{Cursor: r.URL.Query().Get("cursor")}
}

const pagedRows = 50

// PageAt cuts a list that the engine gives whole. Its cursor counts the items before the page.
func PageAt[T any](r *http.Request, all []T) (page []T, nextCursor string, _ error) {
	from, err := strconv.Atoi(cmp.Or(r.URL.Query().Get("cursor"), "0"))
	if err != nil || from < 0 {
		return nil, "", fault.New(fault.Malformed, "the cursor is not one that this list gave")
	}
	if page = all[min(from, len(all)):]; len(page) > pagedRows {
		return page[:pagedRows], strconv.Itoa(from + pagedRows), nil
	}
	return page, "", nil
}

func (f Frame) onLaterPage() bool { return f.address.Query().Get("cursor") != "" }
