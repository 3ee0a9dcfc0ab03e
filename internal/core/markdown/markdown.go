// Package markdown renders an author's Markdown around values that must stay plain text.
package markdown

import (
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/fermata/fermata/internal/core/expr"
)

var converter = goldmark.New(
	goldmark.WithExtensions(
		extension.Strikethrough,
		// A strict Content Security Policy would block the default, a style attribute.
		extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)),
	),
	goldmark.WithRendererOptions(renderer.WithNodeRenderers(util.Prioritized(safeNodes{}, 0))),
)

// HTML renders Markdown with tables and strikethrough. Raw HTML is shown as text, an image as its
// description, and a link works only if it is http, https, mailto or tel.
//
// A hole's text is never read as Markdown, and keeps its line breaks. In a link's destination it
// is escaped, unless it starts the destination, which must then be an http or https URL.
func HTML(parts []expr.Part) string {
	source, values := markHoles(parts)
	document := converter.Parser().Parse(text.NewReader(source))
	document.OwnerDocument().AddMeta(holesKey, values)
	var page strings.Builder
	_ = converter.Renderer().Render(&page, source, document) // only the writer could fail
	return values.fillHTML(page.String())
}
